"""The purification track's tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from vbe.corpus.records import VerifierScores
from vbe.metrics.definitions import METRICS, UTILITY
from vbe.metrics.row import Group, Metric, grouped
from vbe.report.table import INTERVALS, Cell, Table, cell, number
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence, Threshold


def restoration_table(metrics: Sequence[Metric]) -> Table:
    groups = grouped(metrics)
    rows = [
        _verifier_row(name, group, groups.get((name, "clean", "all"), {}))
        for name, group in _verifiers(metrics).items()
    ]
    if len(rows) > 1:
        rows.append({"Verifier": "mean", "ARR %": cell(groups["mean", "purified", "all"]["arr"], "arr")})
    return Table("Restoration", *filled(rows), INTERVALS)


def _verifier_row(name: str, purified: Group, clean: Group) -> dict[str, Cell]:
    blocked, tested, broken = (_count(purified, count) for count in ("blocked", "test", "broken"))
    threshold, impostors = cell(purified["threshold"], "threshold"), _impostors(purified)
    return {
        "Verifier": name,
        "ARR %": cell(purified["arr"], "arr"),
        "Restored": _restored(purified),
        "Blocked": f"{number(purified['blocked'].value, 'blocked')}% ({blocked} of {tested})",
        "Broken": f"{number(purified['broken'].value, 'broken')}% ({broken} of {tested - blocked})"
        if tested > blocked
        else "0 of 0",
        "Threshold": f"{threshold} (EER {number(clean['eer'].value, 'eer')}%)"
        if "eer" in clean
        else threshold,
        "Impostors %": impostors and f"{impostors} (clean {_impostors(clean)})",
        "Bits given back": cell(purified.get("restored_disclosure"), "restored_disclosure"),
        "IdR gained": cell(purified.get("restored_identification_rate"), "identification_rate"),
    }


def restored_counts(metrics: Sequence[Metric]) -> list[str]:
    return [f"{_restored(group)} for {name}" for name, group in _verifiers(metrics).items()]


def purifier_table(runs: Sequence[Run]) -> Table:
    """ARR for each run and verifier, with what is needed to read it."""
    verifiers = list(dict.fromkeys(name for run in runs for name in _verifiers(run.metrics)))
    rows = [_purifier_row(run, verifiers) for run in runs]
    alike: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for run in runs:
        alike[_protection(run), _blocked(run)].append(run)
    sentences = [
        (f"In {_numbers(own)}, the " if len(alike) > 1 else "The ") + f"{protection} blocked {blocked}."
        for (protection, blocked), own in alike.items()
    ]
    note = f"{' '.join(sentences)} {INTERVALS} A low ARR shows only that this purifier failed."
    return Table("Purifiers against verifiers", *filled(rows), note, explain_rows=False)


def _purifier_row(run: Run, verifiers: Sequence[str]) -> dict[str, Cell]:
    own, row = _verifiers(run.metrics), dict[str, Cell](Purifier=run.name)
    purified = {(m.feature, m.metric): m for m in run.metrics if m.scenario == "purified"}
    for name in verifiers:
        group = own.get(name, {})
        row[f"ARR % {name}"] = cell(group.get("arr"), "arr")
        row[f"Restored {name}"] = _restored(group) if group else ""
        row[f"Impostors % {name}"] = _impostors(group)
    if len(verifiers) > 1:
        row["ARR % mean"] = cell(purified.get(("mean", "arr")), "arr")
    utility = {metric: figure for (_, metric), figure in purified.items()}
    return row | {METRICS[name].title: cell(utility.get(name), name) for name in UTILITY}


def _protection(run: Run) -> str:
    """Its folder's name may be as plain as "protected", so the speech's fingerprint goes with it."""
    name, speech = run.provenance.get("protection"), run.provenance["data"].get("protected")
    words = ("protection", name and f'"{name}"', speech and f"(speech {speech['fingerprint'][:8]})")
    return " ".join(filter(None, words))


def _blocked(run: Run) -> str:
    return ", ".join(
        f"{_count(group, 'blocked')} of {_count(group, 'test')} for {name} at a threshold of "
        f"{cell(group['threshold'], 'threshold')}"
        for name, group in _verifiers(run.metrics).items()
    )


def _numbers(runs: Sequence[Run]) -> str:
    return f"run{'s' * (len(runs) > 1)} {', '.join(f'{run.id} ({run.name})' for run in runs)}"


def speaker_table(evidence: Evidence) -> Table:
    """Whose blocked utterances were restored, for each verifier."""
    rows: dict[str, dict[str, Cell]] = {}
    restored_in_all: Counter[str] = Counter()
    blocked_in_all: Counter[str] = Counter()
    for (verifier,), scores in evidence.all(VerifierScores).items():
        threshold = evidence.get(Threshold, verifier).value
        blocked = scores.protected < threshold
        restored = Counter(scores.speaker[blocked & (scores.purified >= threshold)].tolist())
        stopped = Counter(scores.speaker[blocked].tolist())
        for speaker in sorted(set(scores.speaker.tolist()) - {""}):
            row = rows.setdefault(speaker, {"Speaker": speaker})
            row[f"Restored {verifier}"] = f"{restored[speaker]} of {stopped[speaker]}"
        restored_in_all += restored
        blocked_in_all += stopped
    order = sorted(rows, key=lambda speaker: -restored_in_all[speaker] / (blocked_in_all[speaker] or 1))
    note = "Of each speaker's utterances that the protection blocked, those that are verified again."
    return Table("Speakers, most restored first", *filled([rows[s] for s in order]), note, explain_rows=False)


def _verifiers(metrics: Sequence[Metric]) -> dict[str, Group]:
    return {key[0]: group for key, group in grouped(metrics).items() if "blocked_count" in group}


def _count(group: Group, name: str) -> int:
    return int(group[f"{name}_count"].value or 0)


def _restored(group: Group) -> str:
    return f"{_count(group, 'restored')} of {_count(group, 'blocked')}"


def _impostors(group: Group) -> Cell:
    """Empty for a table of scores, for one speaker, and for a run that was stored without it."""
    rate = group.get("impostor_rate")
    return number(rate.value, "impostor_rate") if rate and rate.value is not None else ""


def filled(rows: Sequence[Mapping[str, Cell]]) -> tuple[list[str], list[list[Cell]]]:
    """The columns that hold anything, and the rows under them."""
    titles = dict.fromkeys(title for row in rows for title in row)
    columns = [title for title in titles if any(row.get(title) for row in rows)]
    return columns, [[row.get(title, "") for title in columns] for row in rows]
