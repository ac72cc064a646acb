"""A study's table, figures and methods: the first paper's for anonymisers, the second's for protections."""

from collections.abc import Sequence
from itertools import groupby

from vbe.metrics.definitions import METRICS, UTILITY
from vbe.report.challenge import challenge_table
from vbe.report.methods import methods
from vbe.report.protections import protections_table
from vbe.report.sections import Section
from vbe.report.study_plots import histogram_grid, privacy_against_words, sweep_curves
from vbe.report.table import INTERVALS, Cell, Table, cell, number
from vbe.store.records import Run
from vbe.store.runs import get_evidence
from vbe.studies.obstacles import models_of
from vbe.studies.table import Row, Study
from vbe.tracks.strongest import POOLED


def study_sections(study: Study, *, fitted: bool = False) -> list[Section]:
    if study.rows:
        table = systems_table(study, fitted=fitted)
    else:
        table = challenge_table(study.runs) if study.is_one_system else protections_table(study)
    found = [Section("", " ".join([*_verdict(study), *_cautions(study)]), [table])]
    drawn = {
        "Rank histograms": (
            histogram_grid(study),
            "How often the true speaker came at each rank, for each system.",
        ),
        "Privacy against words lost": (
            privacy_against_words(study),
            "Lower left is better. Bars are 95% intervals of MeanD; the front ignores them.",
        ),
        "Sweeps": (sweep_curves(study), "Bars are 95% intervals."),
    }
    found += [
        Section(title, plots=plots, caption=caption) for title, (plots, caption) in drawn.items() if plots
    ]
    return [*found, Section("Methods", _methods(study))]


def systems_table(study: Study, *, fitted: bool = False) -> Table:
    rows = [*filter(None, [study.original]), *study.rows]
    held = dict.fromkeys(key for row in rows for key in row.figures)
    ranked = ("max_disclosure", "mean_disclosure", "identification_rate", "rank_spread")
    keys = [
        *([key for key in held if key.startswith("eer ")] or ["eer"]),
        *(f"{key}_fit" if fitted else key for key in ranked),
        f"mean_disclosure {POOLED}",
        *UTILITY,
    ]
    keys = [key for key in keys if key in held]

    def line(row: Row, place: str, tied: str) -> list[Cell]:
        figures = (cell(row.figures.get(key), key.split()[0]) for key in keys)
        return [place, row.name, ", ".join(part for part in row.attacker if part != "all"), *figures, tied]

    cells = [line(study.original, "", "")] if study.original else []
    cells += [line(row, str(at + 1), _spans(study.tied_with(at))) for at, row in enumerate(study.rows)]
    columns = [
        "No.",
        "System",
        "Attacker",
        *(" ".join([METRICS[key.split()[0]].title, *key.split()[1:]]) for key in keys),
        "Tied with",
    ]
    width = len(columns) - (study.p is None or len(study.rows) < 2)
    return Table(
        "Systems",
        columns[:width],
        [row[:width] for row in cells],
        _note(study, fitted),
        3,
        explain_rows=False,
        named_by=1,
    )


def _spans(rows: Sequence[int]) -> str:
    """Rows by their numbers, as in `2 to 4, 7`."""
    stretches = (
        [row + 1 for _, row in own] for _, own in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
    )
    return (
        ", ".join(f"{own[0]} to {own[-1]}" if len(own) > 2 else ", ".join(map(str, own)) for own in stretches)
        or "none"
    )


def _note(study: Study, fitted: bool) -> str:
    first, sentences = study.rows[0], ["The fewest bits come first."]
    if not study.attacker:
        sentences.append("Each row names the attacker whose ranks disclose most.")
        chosen = all(
            row.figures["mean_disclosure"].metric == "strongest_mean_disclosure" for row in study.rows
        )
        best = (
            "MeanD and IdR are the best attacker's, allowing for that choice, and "
            if chosen and not fitted
            else ""
        )
        sentences.append(f"{best}EER is the lowest of any attacker.")
    if study.p is not None:
        floor = number(first.figures["mean_disclosure_floor"].value, "mean_disclosure_floor")
        across = any(m.subset == POOLED for m in first.run.metrics) and first.attacker[2] != POOLED
        sentences.append(
            f"{len(first.ranks.speaker)} inputs by {first.bits.speakers} speakers are ranked among "
            f"{first.ranks.references}, "
            f"{'across recordings' if across else 'and may share a recording with their references'}; "
            f"random ranks give {floor} bits."
        )
    if study.p is not None and len(study.rows) > 1:
        sentences.append(
            "Systems are tied if a paired test of MeanD cannot tell them apart at 5%, allowing for the "
            "number of pairs (Holm)."
        )
    if study.original and study.original.attacker[1] == "original":
        sentences.append(
            "The original speech meets only pretrained attackers, so a weak system can seem to disclose more."
        )
    return " ".join([*sentences, INTERVALS])


def _verdict(study: Study) -> list[str]:
    if len(study.rows) < 2:
        return []
    if study.p is None:
        return [f"These runs support no ranking, as {study.obstacle}."]
    ties = [study.tied_with(at) for at in range(len(study.rows))]
    if all(len(own) == len(ties) - 1 for own in ties):
        return ["The data supports no ranking: it cannot tell any two of these systems apart."]
    best, rivals = study.rows[0], [study.rows[at].name for at in ties[0]]
    bits = f"{best.name} discloses least, {cell(best.bits, 'mean_disclosure')} bits"
    cost = (
        f", at a WER of {wer.value:.1%}" if (wer := best.figures.get("wer")) and wer.value is not None else ""
    )
    named = ", ".join(rivals) if len(rivals) < 5 else f"{len(rivals)} others"
    return [
        f"{bits}{cost}, "
        + (
            f"but the data cannot tell it from {named}."
            if rivals
            else "and is more private than every other system."
        )
    ]


def _cautions(study: Study) -> list[str]:
    sentences = [f"{run.name} is the very same audio as {first.name}." for first, run in study.twins][:5]
    if study.rows and not any("wer" in row.figures for row in study.rows):
        sentences.append("WER was not measured, and noise would score as perfectly private.")
    if study.rows and len({scored for run in study.runs if (scored := _words_scored_by(run))}) > 1:
        sentences.append("The WERs come from different recognisers or utterances, and cannot be compared.")
    if left_out := max(len(run.provenance["left_out"]) for run in study.runs):
        sentences.append(f"Up to {left_out} files or speakers are left out; each run lists its own.")
    if missing := dict.fromkeys(name for run in study.runs for name in run.unavailable):
        sentences.append(f"Not measured: {', '.join(missing)}.")
    if warned := [str(run.id) for run in study.runs if run.warnings]:
        sentences.append(
            f"Read the warnings of run{'s' * (len(warned) > 1)} "
            f"{', '.join(warned[:10])}{' and others' * (len(warned) > 10)}."
        )
    return sentences + ["The voices are synthetic."] * any(run.synthetic for run in study.runs)


def _words_scored_by(run: Run) -> tuple[object, ...]:
    about = run.provenance.get("utility", {}).get("wer")
    recognisers = {m.feature for m in run.metrics if m.metric == "wer"}
    return (
        (about["scored"], about["transcribed"], *models_of(run, recognisers))
        if about and run.track == "privacy"
        else ()
    )


def _methods(study: Study) -> str:
    run = study.rows[0].run if study.rows else study.runs[0]
    about = [
        run.provenance.get(part)
        for run in [row.run for row in study.rows] or study.runs
        for part in ("settings", "libraries")
    ]
    alike = all(one in about[:2] for one in about)
    whose = f"The systems are runs {', '.join(str(one.id) for one in study.runs)}" + (
        ", made alike."
        if alike and not study.obstacle
        else f". {'What' if alike else 'Their settings differ, and what'} follows describes run {run.id}."
    )
    return f"{whose} {methods(run, get_evidence(run.id, embeddings=False))}"
