"""Runs a model over a corpus: from the cache where it can, on every core where it cannot."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np

from vbe.cache import Cache
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance
from vbe.features.base import Extractor
from vbe.progress import SILENT, Progress


def extract(
    extractor: Extractor,
    utterances: Sequence[Utterance],
    progress: Progress = SILENT,
    *,
    stage: str = "",
    cluster: str | None = None,
) -> list[np.ndarray]:
    """One result for each checked utterance, in order."""
    cache = Cache(extractor.card.key)
    results = {u.digest: found for u in utterances if (found := cache.get(u.digest)) is not None}
    missing = list({u.digest: u for u in utterances if u.digest not in results}.values())
    if missing:
        progress.start(stage or extractor.card.name, sum(u.seconds for u in missing))
        batches = [missing[i : i + 16] for i in range(0, len(missing), 16)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            tasks = {pool.submit(_run, extractor, batch): batch for batch in batches}
            for task in as_completed(tasks):
                for utterance, result in zip(tasks[task], task.result(), strict=True):
                    cache.put(utterance.digest, result)
                    results[utterance.digest] = result
                    progress.advance(utterance.seconds)
    return [results[u.digest] for u in utterances]


def _run(extractor: Extractor, batch: Sequence[Utterance]) -> list[np.ndarray]:
    return extractor.extract([load_audio(utterance) for utterance in batch])
