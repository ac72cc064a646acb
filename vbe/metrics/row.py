"""The one row shape that every figure takes, in SQL, JSON and CSV."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    feature: str
    scenario: str
    subset: str
    metric: str
    value: float | None  # bits for disclosure, a fraction for rates; None when undefined
    low: float | None = None  # the 95% interval, where the figure has one
    high: float | None = None
