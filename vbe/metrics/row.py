"""The one row shape that every figure takes, in SQL, JSON and CSV."""

from dataclasses import dataclass
from typing import NamedTuple


class Estimate(NamedTuple):
    """A value with its 95% interval. None where undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Metric:
    feature: str
    scenario: str
    subset: str
    metric: str
    value: float | None  # bits for disclosure, a fraction for rates
    low: float | None = None
    high: float | None = None
