"""The way in for speech: find it, check it and pair its versions."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.speech import Corpus, Utterance
from vbe.limits import DESKTOP, Limits
from vbe.progress import SILENT, Progress


@contextmanager
def find_speech(path: Path, *, speakers: str | None = None, limits: Limits = DESKTOP) -> Iterator[Corpus]:
    lists = [*path.rglob("*.trans.txt"), *path.glob("text")]
    texts = dict(line.split(" ", 1) for file in lists for line in file.read_text().splitlines())
    genders = dict(line.split() for file in path.glob("spk2gender") for line in file.read_text().splitlines())
    files = sorted(
        (f for f in path.rglob("*") if f.suffix in {".wav", ".flac", ".opus"}), key=lambda f: f.stem
    )
    utterances = [
        Utterance(f.stem, f.stem.split("-")[0], f, f.stem.rpartition("-")[0], texts.get(f.stem))
        for f in files
    ]
    yield Corpus(path, "LibriSpeech", tuple(utterances), genders)


@contextmanager
def open_speech(
    sources: Mapping[str, Path],
    *,
    speakers: str | None = None,
    known: Mapping[str, str] | None = None,
    limits: Limits = DESKTOP,
    progress: Progress = SILENT,
) -> Iterator[dict[str, Corpus]]:
    found = {}
    for name, path in sources.items():
        with find_speech(path) as corpus:
            found[name] = corpus
    shared = set.intersection(*({u.id for u in corpus.utterances} for corpus in found.values()))
    yield {
        name: replace(corpus, utterances=tuple(_checked(u) for u in corpus.utterances if u.id in shared))
        for name, corpus in found.items()
    }


def _checked(utterance: Utterance) -> Utterance:
    wave = load_audio(utterance)
    return replace(
        utterance, seconds=len(wave) / SAMPLE_RATE, digest=hashlib.sha256(wave.tobytes()).hexdigest()
    )
