"""Batches of random chunks, read from disk as they are needed, so that memory stays flat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vbe.attackers.neural.recipe import CHUNK_SECONDS
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.speech import Utterance
from vbe.models.training.plan import Batch, Batches


class Chunks(Batches):
    def __init__(self, utterances: Sequence[Utterance], size: int, seed: int) -> None:
        self._utterances, self._size, self._seed = utterances, size, seed
        self._ends = np.cumsum([u.seconds for u in utterances])
        self.speakers, self._speaker = np.unique([u.speaker for u in utterances], return_inverse=True)
        self.steps_an_epoch = max(1, round(self._ends[-1] / CHUNK_SECONDS / size))

    def batch(self, step: int) -> Batch:
        """Waves, and each one's speaker as an index."""
        random = np.random.default_rng([self._seed, step])
        rows = self._ends.searchsorted(random.uniform(0, self._ends[-1], self._size))
        return np.stack([_chunk(self._utterances[row], random) for row in rows]), self._speaker[rows]


def _chunk(utterance: Utterance, random: np.random.Generator) -> np.ndarray:
    """A short utterance is repeated to fill the chunk."""
    length = min(CHUNK_SECONDS, utterance.seconds)
    start = (utterance.span[0] if utterance.span else 0) + random.uniform(0, utterance.seconds - length)
    return np.resize(
        load_audio(replace(utterance, span=(start, start + length))), CHUNK_SECONDS * SAMPLE_RATE
    )
