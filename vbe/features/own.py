"""The user's own speaker feature."""

from collections.abc import Sequence

import numpy as np

from vbe.features.base import Feature
from vbe.models.own import as_numbers, load_own
from vbe.models.specs import Spec


class OwnFeature(Feature):
    own = True

    def __init__(self, spec: Spec) -> None:
        self._function, self.card = load_own(spec)
        self.informed = getattr(self._function, "informed", False) is True
        self._length = 0

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        vectors = [as_numbers(self._function(wave), "one vector of two or more numbers") for wave in waves]
        for vector in vectors:
            self._length = self._length or len(vector)
            if len(vector) != self._length:
                raise ValueError(f"it returned {len(vector)} numbers after {self._length}: pool over time")
        return vectors
