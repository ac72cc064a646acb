"""A table of words and numbers, which the terminal, the pages and the exports each draw in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from vbe.metrics.definitions import METRICS
from vbe.report.glossary import terms_in

INTERVALS = "Brackets hold 95% intervals, from resampling speakers."
UNDEFINED = "undefined"
_PLACES = {"%": 1, "count": 0, "p": 3, "score": 3}


class Valued(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


@dataclass(frozen=True)
class Number:
    """A figure in the unit in which it is shown, so rates are in percent."""

    value: float | None
    low: float | None = None
    high: float | None = None
    places: int = 2

    @property
    def parts(self) -> tuple[str, str]:
        """As in `1.30` and `[1.02, 1.61]`. The second is empty where there is no interval."""
        value, low, high = (
            UNDEFINED if one is None else f"{one:z.{self.places}f}"
            for one in (self.value, self.low, self.high)
        )
        return value, "" if self.low is None else f"[{low}, {high}]"

    def __str__(self) -> str:
        return " ".join(filter(None, self.parts))


Cell = str | Number


def parts_of(cell: Cell) -> tuple[str, str]:
    return cell.parts if isinstance(cell, Number) else (cell, "")


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    cells: Sequence[Sequence[Cell]]
    note: str = ""
    labels: int = 1  # how many columns on the left are words, not numbers
    explain_rows: bool = True  # False where those words are the user's own
    named_by: int = 0  # the column that tells the rows apart

    @property
    def rows(self) -> list[list[str]]:
        """As they read."""
        return [[str(one) for one in row] for row in self.cells]

    @property
    def terms(self) -> dict[str, str]:
        words = [str(one) for row in self.cells for one in row[: self.labels]] if self.explain_rows else []
        return terms_in(" | ".join([*self.columns, *words]))


def number(value: float | None, metric: str, low: float | None = None, high: float | None = None) -> Number:
    unit = METRICS[metric].unit
    scale = 100 if unit == "%" else 1
    value, low, high = (None if one is None else scale * float(one) for one in (value, low, high))
    return Number(value, low, high, _PLACES.get(unit, 2))


def cell(figure: Valued | None, metric: str) -> Cell:
    """A figure with its interval; empty when it was not measured."""
    return "" if figure is None else number(figure.value, metric, figure.low, figure.high)


def titles(*metrics: str) -> list[str]:
    return [METRICS[metric].title for metric in metrics]
