"""A benchmark's frozen audio: zips of 16 kHz FLAC, with labels that no entrant's files can change."""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.files import replacing
from vbe.progress import Progress

INSTRUCTIONS = """\
Process every audio file here with your system, and submit the result as one zip or tar.
Keep each file's name; the folders, the audio format and the sample rate may change.
Process each file the same way, without regard to its name or folder.
Leave out none (a train folder must be processed too), and include none of the unprocessed files.
"""


def with_plain_names(corpus: Corpus) -> Corpus:
    """Ids and speakers that are safe as file names and in Kaldi lists."""

    def plain(name: str) -> str:
        return re.sub(r"[^\w-]", "_", name.replace("/", "-"))

    renamed = [replace(u, id=plain(u.id), speaker=plain(u.speaker)) for u in corpus.utterances]
    result = replace(
        corpus,
        utterances=tuple(sorted(renamed, key=lambda u: u.id)),
        genders={plain(speaker): gender for speaker, gender in corpus.genders.items()},
    )
    if len({u.id.casefold() for u in renamed}) < len(renamed) or len(result.speakers) < len(corpus.speakers):
        raise InputError("Some utterances or speakers differ only in case or punctuation: rename them.")
    return result


def write_pack(path: Path, parts: Mapping[str, Corpus], progress: Progress) -> None:
    """Each part in a folder of its own, with Kaldi's lists beside the audio."""
    progress.start(f"writing {path.name}", sum(corpus.seconds for corpus in parts.values()))
    with replacing(path, durable=True) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("README.txt", INSTRUCTIONS)
        for part, corpus in parts.items():
            for utterance in corpus.utterances:
                archive.writestr(f"{part}/{utterance.speaker}/{utterance.id}.flac", _flac(utterance))
                progress.advance(utterance.seconds)
            lists = {
                "utt2spk": {u.id: u.speaker for u in corpus.utterances},
                "text": {u.id: " ".join(u.text.split()) for u in corpus.utterances if u.text is not None},
                "spk2gender": {s: corpus.genders[s] for s in corpus.speakers if s in corpus.genders},
            }
            for name, entries in lists.items():
                if entries:
                    archive.writestr(f"{part}/{name}", "".join(f"{k} {v}\n" for k, v in entries.items()))


def write_labels(path: Path, parts: Mapping[str, Corpus]) -> None:
    labels = {
        part: {u.id: [u.speaker, u.recording, u.text] for u in c.utterances} for part, c in parts.items()
    }
    genders = {speaker: gender for corpus in parts.values() for speaker, gender in corpus.genders.items()}
    with replacing(path, durable=True) as scratch:
        scratch.write_text(json.dumps({"parts": labels, "genders": genders, "emotions": emotions_of(parts)}))


def emotions_of(parts: Mapping[str, Corpus]) -> dict[str, str]:
    """They stay out of the pack, or a system could act each one without having kept it."""
    return {u.id: u.emotion for u in parts["speech"].utterances if u.emotion}


class PackLabels:
    """Who says what in each part of a benchmark."""

    def __init__(self, path: Path) -> None:
        stored = json.loads(path.read_text())
        self.parts: dict[str, dict[str, list[str]]] = stored["parts"]
        self.genders: dict[str, str] = stored["genders"]
        self.emotions: dict[str, str] = stored.get("emotions", {})

    def speakers(self, *parts: str) -> dict[str, str]:
        return {name: label[0] for part in parts for name, label in self.parts.get(part, {}).items()}

    def select(self, corpus: Corpus, part: str) -> Corpus:
        """The corpus's utterances of one part, with the benchmark's labels."""
        labels = self.parts[part]

        def labelled(utterance: Utterance) -> Utterance:
            speaker, recording, text = labels[utterance.id]
            emotion = self.emotions.get(utterance.id)
            # The language is one of the benchmark's settings.
            return replace(
                utterance, speaker=speaker, recording=recording, text=text, emotion=emotion, language=None
            )

        utterances = tuple(labelled(u) for u in corpus.utterances if u.id in labels)
        return replace(corpus, utterances=utterances, genders=self.genders, left_out=())


def _flac(utterance: Utterance) -> bytes:
    """16-bit speech comes through exactly; anything past full scale is turned down, not clipped."""
    wave = load_audio(utterance)
    samples = np.round(wave / max(1, np.abs(wave).max()) * 32768).clip(max=32767).astype(np.int16)
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, SAMPLE_RATE, format="FLAC")
    return buffer.getvalue()
