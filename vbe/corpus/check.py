"""The audio check: decodes each file once, to measure it, fingerprint it and find what is wrong with it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vbe.cache import Cache
from vbe.cores import cores
from vbe.corpus.audio import SAMPLE_RATE, modified, read_mono, to_sample_rate
from vbe.corpus.decoding import UNREADABLE, Unusable, open_sound
from vbe.corpus.faults import TOO_LONG, header_fault, sample_fault
from vbe.corpus.pairing import file_name, leave_out
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.files import sha256
from vbe.limits import HOUR, MAX_UTTERANCE_SECONDS, Limits
from vbe.progress import Progress

_PRODUCER = "audio-check-2"  # a change to what counts as a fault needs a new number
_BATCH = 16


class _Verdict(NamedTuple):
    fault: str = ""
    seconds: float = 0.0
    digest: str = ""


def check(corpus: Corpus, name: str, limits: Limits, progress: Progress) -> Corpus:
    """The corpus with `seconds` and `digest` set, and with faulty and repeated audio left out."""
    times = {utterance.path: modified(utterance.path) for utterance in corpus.utterances}
    verdicts = _verdicts(corpus.utterances, name, limits, progress)
    utterances = [
        replace(u, seconds=verdicts[u].seconds, digest=verdicts[u].digest, modified=times[u.path])
        for u in corpus.utterances
    ]
    faults = {
        new: verdicts[u].fault for u, new in zip(corpus.utterances, utterances, strict=True) if not new.digest
    }
    corpus = leave_out(replace(corpus, utterances=tuple(utterances)), faults)
    return leave_out(corpus, _repeats(corpus))


def _verdicts(
    utterances: Sequence[Utterance], name: str, limits: Limits, progress: Progress
) -> dict[Utterance, _Verdict]:
    cache = Cache(_PRODUCER)
    hashes = dict(_in_threads(_file_hash, list({utterance.path for utterance in utterances})))
    verdicts: dict[Utterance, _Verdict] = {}
    keys: dict[Utterance, str] = {}
    for utterance in utterances:
        if isinstance(content := hashes[utterance.path], OSError):
            verdicts[utterance] = _Verdict(f"cannot be read ({content.strerror})")
            continue
        # The extension is part of the key because the decoder takes it as a hint.
        key = hashlib.sha256(
            f"{content} {utterance.path.suffix.lower()} {utterance.span} {utterance.channel}".encode()
        ).hexdigest()
        if (stored := cache.get(key)) is None:
            keys[utterance] = key
        else:
            verdicts[utterance] = _Verdict(str(stored[0]), float(stored[1]), str(stored[2]))

    def admit(seconds: float) -> None:
        if seconds > limits.seconds:
            raise InputError(
                f"{name} has more than the limit of {limits.seconds / HOUR:g} h of audio; give less."
            )

    seconds = sum(verdict.seconds for verdict in verdicts.values())
    if seconds + len(keys) * MAX_UTTERANCE_SECONDS > limits.seconds:  # headers first, so a refusal is quick
        admit(seconds + sum(_examine(utterance, decode=False).seconds for utterance in keys))
    if keys:
        progress.start(f"checking {name}", len(keys))
    for utterance, verdict in _in_threads(_examine, list(keys)):
        verdicts[utterance] = verdict
        if verdict.fault != UNREADABLE:  # which a passing failure of the disk can also cause
            cache.put(keys[utterance], np.array([str(value) for value in verdict]))
        admit(seconds := seconds + verdict.seconds)  # not every header states a length
        progress.advance(1)
    return verdicts


def _examine(utterance: Utterance, *, decode: bool = True) -> _Verdict:
    start, end = utterance.span or (0, np.inf)
    try:
        if not utterance.path.stat().st_size:
            return _Verdict("empty")
        with open_sound(utterance.path) as sound, np.errstate(all="ignore"):
            stated = max(min(end, sound.seconds) - start, 0)
            if (fault := header_fault(sound, stated)) or not decode:
                return _Verdict(fault, 0 if fault else stated)
            wave = to_sample_rate(read_mono(sound, utterance, MAX_UTTERANCE_SECONDS + 1), sound.rate)
    except Unusable as error:
        return _Verdict(str(error))
    except OSError:
        return _Verdict(UNREADABLE)
    if len(wave) > MAX_UTTERANCE_SECONDS * SAMPLE_RATE:
        return _Verdict(TOO_LONG)
    # Kaldi, too, lets a segment overshoot its recording by half a second.
    if np.inf > end > start + len(wave) / SAMPLE_RATE + 0.5:
        return _Verdict("ends after its recording does")
    if fault := sample_fault(wave):
        return _Verdict(fault)
    return _Verdict("", len(wave) / SAMPLE_RATE, hashlib.sha256(wave.tobytes()).hexdigest())


def _repeats(corpus: Corpus) -> dict[Utterance, str]:
    """An id with two different recordings cannot be paired, and repeated audio would match itself."""
    by_id: dict[str, dict[str, Utterance]] = defaultdict(dict)
    for utterance in corpus.utterances:
        by_id[utterance.id].setdefault(utterance.digest, utterance)
    first: dict[str, Utterance] = {}
    reasons = {}
    for utterance in corpus.utterances:
        if rival := next((u for u in by_id[utterance.id].values() if u.digest != utterance.digest), None):
            reasons[utterance] = f"has the same id as {file_name(rival, corpus)}, but other audio"
        elif (earlier := first.setdefault(utterance.digest, utterance)) is not utterance:
            reasons[utterance] = f"the same audio as {file_name(earlier, corpus)}"
    return reasons


def _file_hash(path: Path) -> str | OSError:
    try:
        return sha256(path)
    except OSError as error:
        return error


def _in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[tuple[Item, Result]]:
    """Hashing, decoding and resampling all release the interpreter's lock."""
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    pool = ThreadPoolExecutor(min(cores(), 8))
    try:
        for results in pool.map(lambda batch: [(item, work(item)) for item in batch], batches):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)
