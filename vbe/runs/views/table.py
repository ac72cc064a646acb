"""A table of plain text, which each front door draws in its own way, and how numbers are written in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from vbe.runs.views.glossary import terms_in

UNDEFINED = "undefined"
_RATES = (
    "identification_rate",
    "rank_spread",
    "eer",
    "arr",
    "wer",
    "mean_utterance_wer",
    "blocked",
    "broken",
    "verified",
)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1  # how many columns on the left are words, not numbers
    explain_rows: bool = True  # False where those words are the user's own

    @property
    def terms(self) -> dict[str, str]:
        words = [cell for row in self.rows for cell in row[: self.labels]] if self.explain_rows else []
        return terms_in(" | ".join([*self.columns, *words]))


class Valued(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def number(value: float | None, metric: str) -> str:
    """Rates in percent, counts whole, and bits and scores to two places."""
    if value is None:
        return UNDEFINED
    if metric.removesuffix("_fit") in _RATES:
        return f"{100 * value:z.1f}"
    places = 0 if metric.endswith("_count") else 3 if metric.endswith(("_p", "threshold")) else 2
    return f"{value:z.{places}f}"


def cell(figure: Valued | None, metric: str) -> str:
    """A figure with its interval, as `1.30 [1.02, 1.61]`; empty when it was not measured."""
    if figure is None:
        return ""
    shown = number(figure.value, metric)
    return (
        shown
        if figure.low is None
        else f"{shown} [{number(figure.low, metric)}, {number(figure.high, metric)}]"
    )
