"""Aligned pairs, kept on disk so that memory stays flat, and batches of random chunks of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from vbe.baselines.purifiers.bridge.training.alignment import Unaligned, align
from vbe.baselines.purifiers.bridge.training.variation import CHUNK, varied_chunk
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import LeftOut, Utterance
from vbe.models.training.plan import Batch, Batches
from vbe.progress import Progress

Versions = tuple[Utterance, Utterance]  # clean and protected


@dataclass(frozen=True)
class Pair:
    speaker: str
    samples: np.ndarray  # two columns: the clean wave at an RMS of 1, and the perturbation
    power: float  # the perturbation's


def align_all(
    versions: Sequence[Versions], file: IO[bytes], progress: Progress
) -> tuple[list[Pair], list[LeftOut]]:
    """The pairs' samples lie in `file`."""
    progress.start("alignment", sum(protected.seconds for _, protected in versions))
    kept, left_out = [], []
    for clean, protected in versions:
        try:
            wave = align(load_audio(clean), perturbed := load_audio(protected))
        except Unaligned as reason:
            left_out.append(LeftOut(protected.id, str(reason)))
        else:
            samples = np.stack([wave, perturbed - wave], axis=1) / wave.std()
            file.write(samples.astype(np.float16).tobytes())
            kept.append((clean.speaker, len(samples), float(np.square(samples[:, 1]).mean())))
        progress.advance(protected.seconds)
    if not kept:
        return [], left_out
    file.flush()
    ends = np.cumsum([length for _, length, _ in kept])
    parts = np.split(np.memmap(file, np.float16, "r").reshape(-1, 2), ends[:-1])
    return [
        Pair(speaker, part, power) for (speaker, _, power), part in zip(kept, parts, strict=True)
    ], left_out


class PairChunks(Batches):
    def __init__(self, pairs: Sequence[Pair], size: int, seed: int) -> None:
        self._pairs, self._size, self._seed = pairs, size, seed
        self._ends = np.cumsum([len(pair.samples) for pair in pairs])
        self.steps_an_epoch = max(1, round(self._ends[-1] / CHUNK / size))

    def batch(self, step: int) -> Batch:
        """Clean waves, and protected ones."""
        random = np.random.default_rng([self._seed, step])
        pairs = (
            self._pairs[at] for at in self._ends.searchsorted(random.uniform(0, self._ends[-1], self._size))
        )
        return tuple(np.stack([varied_chunk(pair.samples, pair.power, random) for pair in pairs], axis=1))
