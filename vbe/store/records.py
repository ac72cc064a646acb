"""A stored run, as the API returns it."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from vbe.metrics.row import Metric


@dataclass(frozen=True)
class RunSummary:
    """A line of the history."""

    id: int
    uid: str
    track: str
    name: str
    created: datetime
    source: str  # what the figures were computed from: audio, embeddings or scores
    synthetic: bool
    imported: bool
    owner: str | None  # None for the host
    public: bool
    hidden: bool
    headline: str
    benchmark: str | None
    refusal: str | None  # why a benchmark's entry is not ranked

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"created": self.created.isoformat()}


@dataclass(frozen=True)
class Run(RunSummary):
    warnings: list[str]
    unavailable: dict[str, str]
    provenance: dict[str, Any]
    metrics: list[Metric]

    def metric(self, feature: str, scenario: str, metric: str, subset: str = "all") -> Metric:
        """One row of `metrics`, or a KeyError that lists the choices."""
        rows = self.metrics
        wanted = {"feature": feature, "scenario": scenario, "metric": metric, "subset": subset}
        for field, value in wanted.items():
            if value not in (known := dict.fromkeys(getattr(row, field) for row in rows)):
                raise KeyError(f"Run {self.id} has no {field} {value} there, only {', '.join(known)}.")
            rows = [row for row in rows if getattr(row, field) == value]
        return rows[0]
