"""What a trainer is told: how long to train, on which batches, and which speakers to keep apart."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from vbe.cores import cores
from vbe.errors import InputError

VALIDATION_SHARE = 0.15
MOST_VALIDATION_SPEAKERS = 40

Batch = tuple[np.ndarray, ...]  # the loss's arguments


class Schedule(Protocol):
    @property
    def epochs(self) -> int: ...
    @property
    def batch(self) -> int: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def seed(self) -> int: ...


def check_recipe(schedule: Schedule, own_faults: Mapping[str, object]) -> None:
    """Raise the first message whose condition holds."""
    faults = {
        **own_faults,
        "--epochs must be 1 or more.": schedule.epochs < 1,
        "--batch must be 2 or more.": schedule.batch < 2,
        "--learning-rate must be above 0.": not 0 < schedule.learning_rate < math.inf,
        "--seed must be from 0 to 4294967295.": not 0 <= schedule.seed < 2**32,
    }
    for message, found in faults.items():
        if found:
            raise InputError(message)


def validation_speakers(candidates: Sequence[str], random: np.random.Generator) -> list[str]:
    count = min(max(2, round(VALIDATION_SHARE * len(candidates))), MOST_VALIDATION_SPEAKERS)
    return random.permutation(candidates)[:count].tolist()


class Batches(ABC):
    steps_an_epoch: int

    @abstractmethod
    def batch(self, step: int) -> Batch:
        """It depends only on the seed and the step, so a resumed run reads what an unbroken one would."""

    def batches(self, steps: range) -> Iterator[Batch]:
        """Read a little ahead, so that a GPU does not wait for the disk."""
        with ThreadPoolExecutor(cores()) as pool:
            ahead: deque[Future[Batch]] = deque()
            for step in steps:
                ahead.append(pool.submit(self.batch, step))
                if len(ahead) > cores():
                    yield ahead.popleft().result()
            yield from (task.result() for task in ahead)
