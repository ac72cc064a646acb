"""The tables of a run's figures. They need only its metric rows, so a run in progress can show them too."""

from collections.abc import Sequence
from dataclasses import replace

from vbe.metrics.definitions import METRICS, Basis
from vbe.metrics.row import Group, Metric, grouped
from vbe.report.restoration import restoration_table
from vbe.report.table import INTERVALS, Cell, Table, cell, number, titles
from vbe.tracks.strongest import POOLED, SEVERAL, WORDS, contenders, strongest

SHORT = 6  # rows


def main_tables(metrics: Sequence[Metric]) -> list[Table]:
    voice, words = ([m for m in metrics if (m.feature == WORDS) == apart] for apart in (False, True))
    tables = (
        restoration_table(metrics),
        _disclosure(voice, "Rank disclosure"),
        _several(metrics),
        _disclosure(words, "Disclosure by the words, which no voice anonymiser can remove"),
        _listed(metrics),
        _utility(metrics),
    )
    return [table for table in tables if table.rows]


def leading_table(metrics: Sequence[Metric]) -> Table:
    """The first of the main tables. A long one is cut down to each cue's best attack, and the headline's."""
    first = main_tables(metrics)[0]
    if len(first.cells) <= SHORT or any(m.metric == "arr" for m in metrics):
        return first
    bits = {m.attacker: m.value or 0 for m in metrics if m.metric == "mean_disclosure"}
    tried = sorted(contenders(bits), key=lambda attacker: -bits[attacker])  # type: ignore[index]
    best = {attacker[0]: attacker for attacker in reversed(tried)}
    named = {m.attacker for m in metrics if m.metric.startswith("strongest_")}
    chosen = [one for one in tried if one in named or one == best[one[0]]]
    kept = [m for one in chosen for m in metrics if m.attacker in (one, (*one[:2], POOLED))]
    return _disclosure(kept, "The best attack by each cue") if kept else first


def detail_tables(metrics: Sequence[Metric]) -> list[Table]:
    metrics = [m for m in metrics if m.subset not in SEVERAL]
    fitted = [name for name in METRICS if name.endswith("_fit")]
    columns = ["max_disclosure", "rank_spread", *fitted, "fit_p", "permutation_p"]
    note = "Fitted figures come from a beta-binomial model of the rank histogram, as in the paper."
    table = by_attacker("More disclosure figures", metrics, columns, note)
    return [table] if table.cells else []


def by_attacker(title: str, metrics: Sequence[Metric], columns: Sequence[str], note: str) -> Table:
    groups = {key: group for key, group in grouped(metrics).items() if group.keys() & set(columns)}
    columns = [name for name in columns if any(name in group for group in groups.values())]
    labels = ["Feature", "Scenario", "Subset"][: 2 + any(subset != "all" for _, _, subset in groups)]
    rows: list[list[Cell]] = [
        [*key[: len(labels)], *(_cell(group, name) for name in columns)] for key, group in groups.items()
    ]
    return Table(title, [*labels, *titles(*columns)], rows, note, len(labels))


def _cell(group: Group, name: str) -> Cell:
    if name.endswith("_floor") and name in group:
        return number(group[name].value, name)
    return cell(group.get(name), name)


def _disclosure(metrics: Sequence[Metric], title: str) -> Table:
    columns = ["mean_disclosure", "mean_disclosure_floor", "identification_rate"]
    if not any(m.metric == "arr" for m in metrics):
        columns.append("eer")
    groups = {key: group for key, group in grouped(metrics).items() if "reference_count" in group}
    features = list(dict.fromkeys(key[0] for key in groups))
    shown = sorted(
        (key for key in groups if key[2] not in (POOLED, *SEVERAL)), key=lambda key: features.index(key[0])
    )
    counts = {
        tuple(groups[key][name].value or 0 for name in ("reference_count", "input_count")) for key in shown
    }
    sizes = "; ".join(f"{inputs:.0f} inputs ranked among {n:.0f} speakers" for n, inputs in sorted(counts))
    chosen = any(m.metric == "attacker_count" and (m.value or 0) > 1 for m in metrics)
    remarks = INTERVALS + " The opening figures allow for picking the best row, and so can be lower." * chosen
    table = by_attacker(
        title, [row for key in shown for row in groups[key].values()], columns, f"{sizes}. {remarks}"
    )
    if not any(key[2] == POOLED for key in groups):
        return table
    beside = ("mean_disclosure", "identification_rate")
    cells = [
        [*row, *(number(groups[key[0], key[1], POOLED][name].value, name) for name in beside)]
        for row, key in zip(table.cells, shown, strict=True)
    ]
    note = f"{sizes}, each from another recording than its references. {remarks}"
    return replace(
        table,
        columns=[*table.columns, *(f"{one}, {POOLED}" for one in titles(*beside))],
        cells=cells,
        note=note,
    )


def _several(metrics: Sequence[Metric]) -> Table:
    groups, columns = (
        grouped(metrics),
        ["input_count", "mean_disclosure", "mean_disclosure_floor", "identification_rate"],
    )
    best = strongest(metrics)
    if not best or not (
        several := {SEVERAL[key[2]]: group for key, group in groups.items() if key[2] in SEVERAL}
    ):
        return Table("", [], [])
    sizes = {1: groups[best.attacker]} | several
    rows: list[list[Cell]] = [
        [str(size), *(_cell(group, name) for name in columns)] for size, group in sizes.items()
    ]
    note = (
        f"{best.feature} ({best.scenario}) averages its scores over that many utterances of one speaker. "
        "Speakers with fewer are left out."
    )
    return Table("With several utterances", ["Utterances", *titles(*columns)], rows, note)


def _listed(metrics: Sequence[Metric]) -> Table:
    """EERs that belong to no row of the disclosure table, with a column for each trial list."""
    if any(m.metric == "arr" for m in metrics):
        return Table("", [], [])
    loose = {
        key: g["eer"] for key, g in grouped(metrics).items() if "eer" in g and "mean_disclosure" not in g
    }
    subsets = list(dict.fromkeys(key[2] for key in loose))
    rows: list[list[Cell]] = [
        [*attacker, *(cell(loose.get((*attacker, subset)), "eer") for subset in subsets)]
        for attacker in dict.fromkeys(key[:2] for key in loose)
    ]
    return Table(
        "Verification", ["Feature", "Scenario", *(f"EER % {s}" for s in subsets)], rows, INTERVALS, 2
    )


def _utility(metrics: Sequence[Metric]) -> Table:
    wanted = [name for name, metric in METRICS.items() if metric.basis is Basis.UTILITY]
    found = {(m.scenario, m.metric): m for m in metrics if m.metric in wanted}
    names = [name for name in wanted if any(name == key[1] for key in found)]
    order = ("original", "anonymised", "clean", "protected", "purified")
    rows: list[list[Cell]] = [
        [version, *(cell(found.get((version, name)), name) for name in names)]
        for version in order
        if any(version == key[0] for key in found)
    ]
    return Table("What the speech lost", ["Speech", *titles(*names)], rows, explain_rows=False)
