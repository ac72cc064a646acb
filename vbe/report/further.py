"""The privacy figures that other tools report, each beside what guessing would give."""

from collections.abc import Sequence

from vbe.metrics.definitions import METRICS, Basis, added
from vbe.metrics.row import Group, Metric, grouped
from vbe.report.table import INTERVALS, Cell, Table, cell, number
from vbe.tracks.strongest import SEVERAL

FURTHER = "Other privacy figures"


def further_tables(metrics: Sequence[Metric]) -> list[Table]:
    """With trial lists the two kinds have different rows, so each has its table."""
    groups = {key: group for key, group in grouped(metrics).items() if key[2] not in SEVERAL}
    kinds = {"verification": added(Basis.TRIALS), "identification": added(Basis.RANKS) | added(Basis.SCORES)}
    tables = (_table(f"{FURTHER}: {kind}", groups, list(names)) for kind, names in kinds.items())
    return [table for table in tables if table.cells]


def _table(title: str, groups: dict[tuple[str, str, str], Group], names: Sequence[str]) -> Table:
    groups = {key: group for key, group in groups.items() if group.keys() & set(names)}
    held = {name for group in groups.values() for name in group}
    # A metric's chance level and its settings are named after it, and stand beside it.
    columns = [
        one for one in METRICS if one in held and one.removesuffix("_floor").removesuffix("_weight") in names
    ]
    labels = ["Feature", "Scenario", "Subset"][: 2 + any(key[2] != "all" for key in groups)]
    rows: list[list[Cell]] = [
        [*key[: len(labels)], *(_cell(group, name) for name in columns)] for key, group in groups.items()
    ]
    guessing = ", ".join(
        f"{METRICS[name].title} {number(METRICS[name].chance, name)}"
        for name in columns
        if METRICS[name].chance is not None
    )
    note = f"Guessing gives {guessing}. {INTERVALS}" if guessing else INTERVALS
    return Table(title, [*labels, *(METRICS[name].title for name in columns)], rows, note, len(labels))


def _cell(group: Group, name: str) -> Cell:
    return (
        number(group[name].value, name)
        if name in group and name.endswith("_floor")
        else cell(group.get(name), name)
    )
