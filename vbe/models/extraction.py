"""Runs a model over a corpus: from the cache where it can, on every core or a cluster where it cannot."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from vbe.cache import Cache
from vbe.cores import cores
from vbe.corpus.audio import load_audio, require_unchanged
from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.models.base import Extractor
from vbe.models.own import blamed
from vbe.models.workers import Batch, Workers, cluster_workers, local_workers
from vbe.progress import SILENT, Progress

BATCH_UTTERANCES = 16
BATCH_SECONDS = 160
_HEARTBEAT_SECONDS = 0.5
_own_results: ContextVar[dict[tuple[str, ...], np.ndarray] | None] = ContextVar("own results", default=None)


@contextmanager
def sharing_own_results() -> Iterator[None]:
    """Within one piece of work, such as a study, the user's own model need not meet a wave twice."""
    token = _own_results.set({})
    try:
        yield
    finally:
        _own_results.reset(token)


def extract(
    extractor: Extractor,
    utterances: Sequence[Utterance],
    progress: Progress = SILENT,
    *,
    stage: str = "",
    cluster: str | None = None,
) -> list[np.ndarray]:
    """One result for each checked utterance, in order.

    Results are cached as they arrive, so work that is interrupted resumes where it stopped. An exception from
    `progress.advance`, which is called at least twice a second, cancels the work.
    """
    by_digest = {utterance.digest: utterance for utterance in utterances}
    if "" in by_digest:
        raise ValueError(f"{by_digest[''].id} has not been through the audio check")
    if extractor.own:
        return _extract_own(extractor, utterances, progress, stage)
    cache = Cache(extractor.card.key)
    results = {digest: found for digest in by_digest if (found := cache.get(digest)) is not None}
    if missing := [utterance for digest, utterance in by_digest.items() if digest not in results]:
        progress.start(stage or extractor.card.name, sum(utterance.seconds for utterance in missing))
        with (
            cluster_workers(extractor, cluster, progress) if cluster else local_workers(extractor) as workers
        ):
            for utterance, result in _results(workers, _batches(missing), lambda: progress.advance(0)):
                _require_finite(result, utterance, extractor)
                cache.put(utterance.digest, result)
                results[utterance.digest] = result
                progress.advance(utterance.seconds)
    return [results[utterance.digest] for utterance in utterances]


def _extract_own(
    extractor: Extractor, utterances: Sequence[Utterance], progress: Progress, stage: str
) -> list[np.ndarray]:
    progress.start(stage or extractor.card.name, sum(utterance.seconds for utterance in utterances))
    shared, card = _own_results.get(), extractor.card
    results = {} if shared is None else shared
    for utterance in utterances:
        if (key := (card.name, card.recipe, utterance.digest)) not in results:
            with blamed(card.name, utterance.id):
                [results[key]] = extractor.extract([load_audio(utterance)])
            require_unchanged([utterance])
            _require_finite(results[key], utterance, extractor)
        progress.advance(utterance.seconds)
    return [results[card.name, card.recipe, utterance.digest] for utterance in utterances]


def _batches(utterances: Sequence[Utterance]) -> Iterator[Batch]:
    """Longest first, so that neighbours are of like length and no core is left a long batch at the end."""
    total = sum(utterance.seconds for utterance in utterances)
    size = min(BATCH_UTTERANCES, math.ceil(len(utterances) / cores()))
    rounds = max(math.ceil(total / BATCH_SECONDS / cores()), 1)
    room = share = total / rounds / cores()  # equal shares, so that the cores end together
    batch: list[Utterance] = []
    for utterance in sorted(utterances, key=lambda u: (-u.seconds, u.digest)):
        if batch and (len(batch) == size or utterance.seconds / 2 > room):
            yield batch
            room = share + (room if abs(room) <= utterance.seconds / 2 else 0)  # what rounding left over
            batch = []
        batch.append(utterance)
        room -= utterance.seconds
    if batch:
        yield batch


def _results(
    workers: Workers, batches: Iterator[Batch], heartbeat: Callable[[], None]
) -> Iterator[tuple[Utterance, np.ndarray]]:
    """Keep the workers as busy as their room allows, and yield results as they come."""
    running: dict[Future[list[np.ndarray]], Batch] = {}
    batch = next(batches, None)
    while batch or running:
        while batch and (not running or workers.have_room([*running.values(), batch])):
            running[workers.submit(batch)] = batch
            batch = next(batches, None)
        done, _ = wait(running, _HEARTBEAT_SECONDS, FIRST_COMPLETED)
        if not done:
            heartbeat()
        for task in done:
            yield from zip(running.pop(task), task.result(), strict=True)


def _require_finite(result: np.ndarray, utterance: Utterance, extractor: Extractor) -> None:
    if result.dtype.kind == "f" and not np.isfinite(result).all():
        raise InputError(
            f"{extractor.card.name} gave values that are not finite for {utterance.id}: "
            "check that file and the model's weights."
        )
