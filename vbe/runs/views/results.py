"""The tables of a run's figures. They need only its metric rows, so a run in progress can show them too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from vbe.metrics.row import Metric
from vbe.runs.run import Run
from vbe.runs.views.table import Table, cell, number

INTERVALS = "Brackets hold 95% intervals, from resampling speakers."
Group = Mapping[str, Metric]


def grouped(metrics: Sequence[Metric]) -> dict[tuple[str, str, str], Group]:
    """By feature, scenario and subset, then by metric."""
    groups: dict[tuple[str, str, str], dict[str, Metric]] = defaultdict(dict)
    for row in metrics:
        groups[row.feature, row.scenario, row.subset][row.metric] = row
    return dict(groups)


def main_tables(metrics: Sequence[Metric]) -> list[Table]:
    tables = (_restoration(metrics), _disclosure(metrics), _listed(metrics), _utility(metrics))
    return [table for table in tables if table.rows]


def detail_table(metrics: Sequence[Metric]) -> Table:
    columns = {
        "MaxD bits": "max_disclosure",
        "RS %": "rank_spread",
        "MeanD fitted": "mean_disclosure_fit",
        "MaxD fitted": "max_disclosure_fit",
        "IdR fitted %": "identification_rate_fit",
        "RS fitted %": "rank_spread_fit",
        "Fit p": "fit_p",
        "Leak p": "permutation_p",
    }
    note = "Fitted figures come from a beta-binomial model of the rank histogram, as in the paper."
    return _by_attacker("More disclosure figures", metrics, columns, "mean_disclosure", note)


def purifier_table(runs: Sequence[Run]) -> Table:
    """ARR for each run and verifier."""
    verifiers = list(dict.fromkeys(m.feature for run in runs for m in run.metrics if m.metric == "arr"))
    columns = {f"ARR % {name}": (name, "arr") for name in verifiers if name != "mean" or len(verifiers) > 2}
    columns |= {"WER %": ("whisper", "wer"), "MOS": ("nisqa", "mos")}
    found = [{(m.feature, m.metric): m for m in run.metrics if m.scenario == "purified"} for run in runs]
    columns = {title: key for title, key in columns.items() if any(key in own for own in found)}
    rows = [
        [run.name, *(cell(own.get(key), key[1]) for key in columns.values())]
        for run, own in zip(runs, found, strict=True)
    ]
    blocked = {
        f"{group['blocked_count'].value:.0f} of {group['test_count'].value:.0f} for {feature}": None
        for run in runs
        for (feature, _, _), group in grouped(run.metrics).items()
        if "blocked_count" in group
    }
    note = (
        f"The protection blocked {', '.join(blocked)}. {INTERVALS} Simple purifiers give a lower bound on "
        "what a learned one can restore."
    )
    return Table("Purifiers against verifiers", ["Purifier", *columns], rows, note, explain_rows=False)


def _by_attacker(
    title: str, metrics: Sequence[Metric], columns: Mapping[str, str], needs: str, note: str
) -> Table:
    groups = {key: group for key, group in grouped(metrics).items() if needs in group}
    columns = {
        title: name for title, name in columns.items() if any(name in group for group in groups.values())
    }
    labels = ["Feature", "Scenario", "List"][: 2 + any(subset != "all" for _, _, subset in groups)]
    rows = [
        [*key[: len(labels)], *(_cell(group, name) for name in columns.values())]
        for key, group in groups.items()
    ]
    return Table(title, [*labels, *columns], rows, note, len(labels))


def _cell(group: Group, name: str) -> str:
    if name.endswith("_floor"):
        return number(group[name].value, name)
    return cell(group.get(name), name)


def _disclosure(metrics: Sequence[Metric]) -> Table:
    columns = {
        "MeanD bits": "mean_disclosure",
        "Floor": "mean_disclosure_floor",
        "IdR %": "identification_rate",
    }
    if not any(m.metric == "arr" for m in metrics):
        columns["EER %"] = "eer"
    counts = {
        (number(group["reference_count"].value, "_count"), number(group["input_count"].value, "_count"))
        for group in grouped(metrics).values()
        if "reference_count" in group
    }
    sizes = "; ".join(
        f"{inputs} inputs ranked among {references} speakers" for references, inputs in sorted(counts)
    )
    return _by_attacker("Rank disclosure", metrics, columns, "mean_disclosure", f"{sizes}. {INTERVALS}")


def _listed(metrics: Sequence[Metric]) -> Table:
    """EERs that belong to no row of the disclosure table, with a column for each trial list."""
    if any(m.metric == "arr" for m in metrics):
        return Table("", [], [])
    loose = {
        key: g["eer"] for key, g in grouped(metrics).items() if "eer" in g and "mean_disclosure" not in g
    }
    subsets = list(dict.fromkeys(key[2] for key in loose))
    rows = [
        [*attacker, *(cell(loose.get((*attacker, subset)), "eer") for subset in subsets)]
        for attacker in dict.fromkeys(key[:2] for key in loose)
    ]
    return Table(
        "Verification", ["Feature", "Scenario", *(f"EER % {s}" for s in subsets)], rows, INTERVALS, 2
    )


def _restoration(metrics: Sequence[Metric]) -> Table:
    groups = grouped(metrics)
    verifiers = {key[0]: group for key, group in groups.items() if "blocked_count" in group}
    rows = []
    for name, group in verifiers.items():
        restored, blocked, tested, broken = (
            int(group[f"{count}_count"].value or 0) for count in ("restored", "blocked", "test", "broken")
        )
        calibration = groups.get((name, "clean", "all"), {}).get("eer")
        rows.append(
            [
                name,
                _cell(group, "arr"),
                f"{restored} of {blocked}",
                f"{number(group['blocked'].value, 'blocked')}% ({blocked} of {tested})",
                f"{number(group['broken'].value, 'broken')}% ({broken} of {tested - blocked})"
                if tested > blocked
                else "0 of 0",
                _cell(group, "threshold")
                + (f" (EER {number(calibration.value, 'eer')}%)" if calibration else ""),
                _cell(group, "restored_disclosure"),
                cell(group.get("restored_identification_rate"), "identification_rate"),
            ]
        )
    if len(rows) > 1:
        rows.append(["mean", _cell(groups["mean", "purified", "all"], "arr"), *[""] * 6])
    columns = [
        "Verifier",
        "ARR %",
        "Restored",
        "Blocked",
        "Broken",
        "Threshold",
        "Bits given back",
        "IdR gained",
    ]
    width = len(columns) - 2 * (not any(row[-1] for row in rows))
    return Table("Restoration", columns[:width], [row[:width] for row in rows], INTERVALS)


def _utility(metrics: Sequence[Metric]) -> Table:
    names = {"WER %": "wer", "Mean utterance WER %": "mean_utterance_wer", "MOS": "mos"}
    found = {(m.scenario, m.metric): m for m in metrics if m.metric in names.values()}
    names = {title: name for title, name in names.items() if any(name == key[1] for key in found)}
    order = ("original", "anonymised", "clean", "protected", "purified")
    rows = [
        [version, *(cell(found.get((version, name)), name) for name in names.values())]
        for version in order
        if any(version == key[0] for key in found)
    ]
    return Table("What the speech lost", ["Speech", *names], rows, explain_rows=False)
