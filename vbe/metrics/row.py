"""The one row shape that every figure takes, in SQL, JSON and CSV."""

from collections.abc import Mapping, Sequence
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

    @property
    def attacker(self) -> tuple[str, str, str]:
        return self.feature, self.scenario, self.subset


Group = Mapping[str, Metric]


def grouped(metrics: Sequence[Metric]) -> dict[tuple[str, str, str], Group]:
    """By feature, scenario and subset, then by metric."""
    groups: dict[tuple[str, str, str], dict[str, Metric]] = {}
    for row in metrics:
        groups.setdefault(row.attacker, {})[row.metric] = row
    return dict(groups)
