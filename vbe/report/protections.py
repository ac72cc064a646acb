"""The second paper's table: protections by purifiers by verifiers."""

from collections import defaultdict

from vbe.metrics.definitions import METRICS, UTILITY
from vbe.metrics.row import grouped
from vbe.report.restoration import filled
from vbe.report.table import INTERVALS, Cell, Table, cell, number
from vbe.store.records import Run
from vbe.studies.ledger import tag
from vbe.studies.table import Study


def protections_table(study: Study) -> Table:
    """Runs stand together if they have the same protected speech, thresholds and blocked utterances."""
    blocks: dict[object, list[Run]] = defaultdict(list)
    for run in study.runs:
        speech = run.provenance["data"].get("protected", {}).get("fingerprint", run.id)
        conditions = [(m.feature, m.value) for m in run.metrics if m.metric in ("threshold", "blocked_count")]
        blocks[speech, tag(run).get("protection"), *conditions].append(run)
    rows: list[dict[str, Cell]] = []
    for first, *others in blocks.values():
        name = tag(first).get("protection") or first.provenance.get("protection") or f"of run {first.id}"
        if (clean := _row(first, "clean", "", "clean")) not in rows and any(list(clean.values())[2:]):
            rows.append(clean)
        rows.append(_row(first, "protected", name, "protected"))
        rows += [_row(run, "purified", name, tag(run).get("purifier", run.name)) for run in (first, *others)]
    thresholds = dict.fromkeys(
        f"{m.feature} {number(m.value, m.metric)}"
        for run in study.runs
        for m in run.metrics
        if m.metric == "threshold"
    )
    note = f"Thresholds: {', '.join(thresholds)}. {INTERVALS} A low ARR shows only that this purifier failed."
    return Table("Protections against purifiers", *filled(rows), note, 2, explain_rows=False, named_by=1)


def _row(run: Run, version: str, protection: str, speech: str) -> dict[str, Cell]:
    groups = grouped(run.metrics)
    row: dict[str, Cell] = {"Protection": protection, "Speech": speech}
    verifiers = [key[0] for key, group in groups.items() if "blocked_count" in group]
    for verifier in verifiers:
        own, purified = groups.get((verifier, version, "all"), {}), groups[verifier, "purified", "all"]
        for title, figure in {
            "Tested": purified["test_count"],
            "Verified %": own.get("verified"),
            "Blocked": purified["blocked_count"] if version != "clean" else None,
            "Restored": own.get("restored_count"),
            "ARR %": own.get("arr"),
            "Impostors %": own.get("impostor_rate"),
        }.items():
            column = title if title == "Tested" else f"{title} {verifier}"
            row[column] = (
                ""
                if not figure
                else cell(figure, "arr")
                if title == "ARR %"
                else number(figure.value, figure.metric)
            )
    if len(verifiers) > 1:
        row["ARR % mean"] = cell(groups.get(("mean", version, "all"), {}).get("arr"), "arr")
    lost = {m.metric: m for m in run.metrics if m.scenario == version}
    return row | {METRICS[name].title: cell(lost.get(name), name) for name in UTILITY}
