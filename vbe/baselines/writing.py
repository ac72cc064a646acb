"""Takes a corpus through a baseline and writes the result, which pairs with the input."""

import hashlib
import io
import os
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from vbe.baselines.folder import filling, require_empty, require_outside
from vbe.baselines.layout import relative_paths, write_lists
from vbe.baselines.purifiers.bridge.saved import check_speakers
from vbe.baselines.registry import Transform, check_choice, load_baseline, split_source
from vbe.cores import cores
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.check import check
from vbe.corpus.reading import find_speech
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits
from vbe.models.own import as_numbers, blamed, load_own
from vbe.models.specs import Spec, is_own, without_folders
from vbe.models.torch_settings import borrowing_torch
from vbe.progress import SILENT, Progress

_QUEUED = 512


def write_baseline(
    name: Spec,
    source: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    speakers: str | None = None,
    limits: Limits = DESKTOP,
    progress: Progress = SILENT,
    **options: float | None,
) -> Corpus:
    """Write the baseline's version of the speech at `source`, whose speakers need not be known.

    `name` is a baseline, or the user's own function from wave to wave. The options are `snr` for a
    protection, `semitones` for pitch and `alpha` for mcadams, or the function's own keywords.
    The result lists the new files, and in
    `left_out` the input that failed the audio check.
    """
    check_choice(name, **options)
    source, out = Path(source).expanduser(), Path(out)
    require_outside(_absolute(out), _absolute(source))
    require_empty(_absolute(out))
    with find_speech(source, speakers=speakers, limits=limits) as found:
        corpus = check(found, "input", limits, progress)
        if not corpus.utterances:
            last = corpus.left_out[-1]
            raise InputError(f"{source.name} has no usable audio ({last.name}: {last.reason}); repair it.")
        progress.note(f"input: {corpus.describe()} ({corpus.layout} layout)")
        base, folder = split_source(name)
        for warning in check_speakers(folder, corpus.speakers) if base == "bridge" else ():
            progress.note(f"Warning: {warning}")
        return _write(name, corpus, _absolute(out), seed, progress, options)


def write_corpus(
    name: Spec,
    corpus: Corpus,
    out: Path,
    *,
    seed: int = 0,
    progress: Progress = SILENT,
    options: Mapping[str, Any] | None = None,
) -> Corpus:
    """The same for a corpus that is open and checked. The result is unchecked: open `out` to score it."""
    if corpus.layout not in ("Kaldi", "manifest"):  # a list's root is only the folder that it lies in
        require_outside(_absolute(out), corpus.root)
    return _write(name, corpus, _absolute(out), seed, progress, options or {})


def generator(seed: int, utterance: str) -> np.random.Generator:
    """An utterance's randomness, the same whatever else is in the corpus."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(f"{seed} {utterance}".encode()).digest()))


def _write(
    name: Spec, corpus: Corpus, out: Path, seed: int, progress: Progress, options: Mapping[str, Any]
) -> Corpus:
    paths = relative_paths(corpus)
    with filling(out) as scratch:
        progress.start(without_folders(name), corpus.seconds)
        for folder in {path.parent for path in paths}:
            (scratch / folder).mkdir(parents=True, exist_ok=True)
        jobs = [(u, scratch / path) for u, path in zip(corpus.utterances, paths, strict=True)]
        work = (
            _convert_own(name, jobs, options)
            if is_own(name)
            else _convert_all(str(name), jobs, seed, **options)
        )
        with closing(work) as finished:
            for utterance in finished:
                progress.advance(utterance.seconds)
        write_lists(_moved(corpus, scratch, paths))
    return _moved(corpus, out, paths)


def _convert_all(
    name: str, jobs: Sequence[tuple[Utterance, Path]], seed: int, **options: float | None
) -> Generator[Utterance]:
    """One thread a core. Closing this waits for them, so that none writes after the clean-up."""
    transform = load_baseline(name, **options)
    with borrowing_torch(), threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(cores()) as pool:
        for start in range(0, len(jobs), _QUEUED):
            utterances, paths = zip(*jobs[start : start + _QUEUED], strict=True)
            yield from pool.map(partial(_convert, transform, seed), utterances, paths)


def _convert_own(
    spec: Spec, jobs: Sequence[tuple[Utterance, Path]], options: Mapping[str, object]
) -> Generator[Utterance]:
    """On the caller's thread, as the user's code need not be safe in several."""
    function, card = load_own(spec)
    function = partial(function, **{key: value for key, value in options.items() if value is not None})
    for utterance, path in jobs:
        with blamed(card.name, utterance.id):
            wave = as_numbers(function(load_audio(utterance)), "one mono wave at 16 kHz")
        yield _save(wave, utterance, path)


def _convert(transform: Transform, seed: int, utterance: Utterance, path: Path) -> Utterance:
    return _save(transform(load_audio(utterance), generator(seed, utterance.id)), utterance, path)


def _save(wave: np.ndarray, utterance: Utterance, path: Path) -> Utterance:
    peak = float(np.abs(wave).max())
    if not np.isfinite(peak):
        raise InputError(f"The baseline gave samples that are not finite for {utterance.id}; remove it.")
    encoded = io.BytesIO()  # so that a full disk is an OSError, which names its cause
    soundfile.write(encoded, wave / max(peak, 1), SAMPLE_RATE, "PCM_16", format=path.suffix[1:])
    with path.open("xb") as file:  # some disks take two ids that differ in case for one name
        file.write(encoded.getbuffer())
    return utterance


def _moved(corpus: Corpus, root: Path, paths: Sequence[Path]) -> Corpus:
    pairs = zip(corpus.utterances, paths, strict=True)
    utterances = tuple(
        replace(u, path=root / path, span=None, channel=None, digest="", modified=None) for u, path in pairs
    )
    return replace(corpus, root=root, utterances=utterances)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.expanduser().absolute()))
