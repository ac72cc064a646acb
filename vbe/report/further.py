"""The privacy figures that other tools report, each beside what guessing would give."""

from collections.abc import Sequence

from vbe.metrics.definitions import METRICS, Basis, added
from vbe.metrics.row import Metric
from vbe.report.results import by_attacker
from vbe.report.table import INTERVALS, Table, number
from vbe.tracks.strongest import SEVERAL

FURTHER = "Other privacy figures"


def further_tables(metrics: Sequence[Metric]) -> list[Table]:
    """With trial lists the two kinds have different rows, so each has its table."""
    metrics = [m for m in metrics if m.subset not in SEVERAL]
    kinds = {"verification": added(Basis.TRIALS), "identification": added(Basis.RANKS) | added(Basis.SCORES)}
    tables = (_table(f"{FURTHER}: {kind}", metrics, list(names)) for kind, names in kinds.items())
    return [table for table in tables if table.cells]


def _table(title: str, metrics: Sequence[Metric], names: Sequence[str]) -> Table:
    held = {m.metric for m in metrics}
    # A metric's chance level and its settings are named after it, and stand beside it.
    columns = [
        one for one in METRICS if one in held and one.removesuffix("_floor").removesuffix("_weight") in names
    ]
    guessing = ", ".join(
        f"{METRICS[name].title} {number(METRICS[name].chance, name)}"
        for name in columns
        if METRICS[name].chance is not None
    )
    return by_attacker(
        title, metrics, columns, f"Guessing gives {guessing}. {INTERVALS}" if guessing else INTERVALS
    )
