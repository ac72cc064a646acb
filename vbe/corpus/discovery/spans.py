"""The part of a recording that a list gives to one utterance."""

import math

from vbe.errors import InputError


def span_of(start: str, end: str, key: str, name: str, *, a_second: float = 1) -> tuple[float, float]:
    """In seconds. Kaldi writes -1 for the end of the recording."""
    first, last = seconds(start) / a_second, math.inf if seconds(end) == -1 else seconds(end) / a_second
    if not (0 <= first < 1e7 and (first < last < 1e7 or seconds(end) == -1)):
        raise InputError(
            f"{name}: {key} runs from {start} to {end}; give a start and a later end, in seconds."
        )
    return first, last


def seconds(time: str) -> float:
    """From 75.5, 75,5 or 0:01:15.5. NaN for anything else."""
    try:
        parts = [float(part) for part in time.replace(",", ".").split(":", 2)]
    except ValueError:
        return math.nan
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))
