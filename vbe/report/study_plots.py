"""A study's figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from vbe.boards.ranking import pareto_front
from vbe.report.plots import COLOURS, GREY, Plot, name_points, rank_histogram, trade_off
from vbe.studies.ledger import tag
from vbe.studies.table import Row, Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ACROSS = 4
MOST_PANELS = 48
BITS = "MeanD (bits disclosed)"


def histogram_grid(study: Study) -> list[Plot]:
    rows = [*filter(None, [study.original]), *study.rows][:MOST_PANELS]
    return [
        replace(rank_histogram(row.attacker, row.ranks), title=row.name[:40], row=str(at // ACROSS))
        for at, row in enumerate(rows)
    ]


def privacy_against_words(study: Study) -> list[Plot]:
    rows = [*filter(None, [study.original]), *study.rows]
    points = [(row.name, wer, row.bits.value or 0) for row in rows if (wer := _wer(row)) is not None]
    if len(points) < 2 or study.p is None:
        return []
    front = pareto_front([point[1] for point in points], [point[2] for point in points])
    bars = [(100 * wer, row.bits.low, row.bits.high) for row in rows if (wer := _wer(row)) is not None]

    def draw(axes: Axes) -> None:
        axes.vlines(*np.array(bars, float).T, color=GREY, linewidth=0.8)
        trade_off(points, front, BITS).draw(axes)

    return [Plot("Privacy against words lost", draw)]


def sweep_curves(study: Study) -> list[Plot]:
    families: dict[tuple[str, str], list[tuple[Any, Row]]] = defaultdict(list)
    for row in sorted(study.rows, key=lambda row: row.run.id):
        if sweep := tag(row.run).get("sweep"):
            families[sweep[0], sweep[1]].append((sweep[2], row))
    return [plot for key, own in families.items() if len(own) > 1 for plot in _curves(*key, own)]


def _curves(family: str, parameter: str, points: Sequence[tuple[Any, Row]]) -> list[Plot]:
    numeric = not any(isinstance(value, str) for value, _ in points)
    values, rows = zip(*(sorted(points, key=lambda point: point[0]) if numeric else points), strict=True)
    bits, low, high = np.array([(row.bits.value, row.bits.low, row.bits.high) for row in rows], float).T
    style: dict[str, Any] = {
        "yerr": (bits - low, high - bits),
        "fmt": "o-",
        "color": COLOURS[0],
        "ms": 4,
        "lw": 1,
    }
    wer = 100 * np.array([_wer(row) for row in rows], float)

    def by_value(axes: Axes) -> None:
        axes.errorbar(values if numeric else [*map(str, values)], bits, **style)
        axes.set(xlabel=parameter, ylabel=BITS)

    def by_words(axes: Axes) -> None:
        axes.errorbar(wer, bits, **style)
        axes.set(xlabel="Word error rate (%)", ylabel=BITS)
        axes.margins(0.15)
        name_points(axes, [*zip(map(str, values), wer, bits, strict=True)])

    curves = [Plot(f"{family}: by {parameter}", by_value, family)]
    return curves + [Plot(f"{family}: the trade-off", by_words, family)] * bool(np.isfinite(wer).all())


def _wer(row: Row) -> float | None:
    return row.figures["wer"].value if "wer" in row.figures else None
