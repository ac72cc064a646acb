"""How a run was made, as a paragraph for a paper and as a table."""

from collections.abc import Mapping

from vbe.metrics.row import grouped
from vbe.report.table import Table
from vbe.store.records import Run
from vbe.tracks.attacks import FUSION
from vbe.tracks.evidence import Evidence, Threshold
from vbe.tracks.strongest import POOLED, WORDS
from vbe.utility.base import measures

_RANK_PAPERS = "Chandra et al., arXiv:2605.07291; Bäckström et al., arXiv:2508.05250"
_ARR_PAPER = "Abbasihafshejani et al., arXiv:2601.02444"
_FURTHER = (
    "Cllr, its minimum, ROCCH-EER and linkability (D_sys, prior ratio 1) use the EER's trials. Singling out "
    "calibrates each threshold on the speakers' other inputs, and LID's weight is cross-fitted over five "
    "folds of speakers; both use the ranked inputs."
)
_THRESHOLDS = {
    "calibrated": "calibrated at the equal error rate on the calibration set",
    "given": "set by the user",
    "paper": "as published in that paper",
}


def methods(run: Run, evidence: Evidence) -> str:
    made = run.provenance
    settings, split, models = made["settings"], made.get("split"), made["models"]
    data = "; ".join(f"{version}: {about['found']}" for version, about in made["data"].items())
    source = "audio" if run.source == "audio" else f"{run.source} that the user supplied"
    sentences = [f"Evaluated with vbe {made['version']} from {source} ({data})."]
    if run.source == "audio":
        sentences.append("Audio is read as mono at 16 kHz.")
    if left_out := len(made["left_out"]):
        sentences.append(f"{left_out} files or speakers were left out; the run lists them.")
    if run.synthetic:
        sentences.append("The voices are synthetic.")
    if split:
        sets = ", ".join(f"{count} {role}" for role, count in split.items() if role != "fingerprint")
        sentences.append(
            f"Seed {settings['seed']} split the utterances into disjoint sets ({sets}; fingerprint "
            f"{split['fingerprint']}), and each speaker is represented by the mean of their vectors."
        )
    if thresholds := evidence.all(Threshold):
        each = "; ".join(
            f"{name} {t.value:.3f}, {_THRESHOLDS[t.origin]}" for (name,), t in thresholds.items()
        )
        sentences.append(
            f"The authentication restoration rate ({_ARR_PAPER}) is the share of utterances scoring below "
            f"the threshold when protected that reach it once purified (thresholds: {each})."
        )
    if ranked := [group for group in grouped(run.metrics).values() if "reference_count" in group]:
        sizes = " or ".join(sorted({f"{group['reference_count'].value:.0f}" for group in ranked}))
        sentences.append(
            f"Similarity rank disclosure ({_RANK_PAPERS}) ranks each input's speaker among N = {sizes} "
            "references, sharing ties evenly. Fitted figures come from a maximum-likelihood beta-binomial "
            "held to the observed share at rank 1. The chance floor simulates uniform ranks, and the leak "
            "test permutes speakers."
        )
    if lists := sorted({m.subset for m in run.metrics if m.metric == "eer"} - {"all", POOLED}):
        pooled = ", and ranks use their enrolment and trial speech together" if split else ""
        sentences.append(f"EER follows the trial lists {', '.join(lists)}{pooled}.")
    if run.track == "privacy":
        sentences.append(_FURTHER)
    sentences += _attack_methods(run)
    if models:
        each = "; ".join(f"{name} ({_card(card, 12)})" for name, card in models.items())
        sentences.append(f"Models: {each}.")
    sentences += [*utility_methods(run), "Intervals are 95%, from 1,000 resamples of speakers."]
    if libraries := _libraries(run):
        sentences.append(f"Libraries: {libraries}.")
    return " ".join(sentences)


def _libraries(run: Run) -> str:
    return ", ".join(f"{name} {version}" for name, version in run.provenance.get("libraries", {}).items())


def _attack_methods(run: Run) -> list[str]:
    scenarios, sentences = {m.scenario for m in run.metrics}, []
    allowed_for = any(m.metric == "strongest_p" for m in run.metrics)
    ours = [m for m in run.metrics if allowed_for and run.source != "scores"]
    learnt = {m.attacker for m in ours if m.scenario == "reference-informed" or m.feature == FUSION}
    for across in (m.value for m in run.metrics if m.metric == "across_recordings" and m.value):
        sentences.append(
            "Only inputs from other recordings than their speaker's references are ranked, which "
            f"{across:.0%} of the speakers have; the pooled figures use a split that ignores recordings."
        )
    audio, learning = run.source == "audio", any(attacker[1] != "lazy-informed" for attacker in learnt)
    if learning:
        length = "regress out the utterance's length (given 60 references), " if audio else ""
        sentences.append(
            f"The attackers that learn take the root of histograms, {length}whiten each feature by the "
            "labelled references, and standardise each input's scores over them; their EER is on log odds "
            "against the other references."
        )
    if learning and len({attacker[0] for attacker in learnt} - {FUSION, WORDS}) > 1:
        sentences.append("Their fusion has weights that are cross-validated on the labelled speech.")
    if "training" in run.provenance["data"]:
        kind = "other-trained" if "other-trained" in scenarios else "semi-informed"
        simulated = ", with simulated changes of recording" if audio and learning else ""
        sentences.append(
            f"The {kind} attackers are back ends that learn from the training speakers{simulated}."
        )
    if allowed_for:
        sentences.append(
            "The strongest attacker's figures are scored on speakers who had no part in choosing it, and its "
            "leak test allows for all attackers."
        )
    return sentences


def utility_methods(run: Run) -> list[str]:
    scored, settings = run.provenance.get("utility", {}), run.provenance["settings"]
    return [
        measure.method(scored[name], settings, run.provenance["models"])
        for name, measure in measures().items()
        if name in scored
    ]


def provenance_table(run: Run) -> Table:
    made = run.provenance
    rows = [["Made", f"{run.created:%Y-%m-%d %H:%M} UTC, vbe {made['version']}, Python {made['python']}"]]
    rows += [["Libraries", _libraries(run)]] if _libraries(run) else []
    rows += [
        [f"Data: {name}", f"{d['found']}; fingerprint {d['fingerprint']}"] for name, d in made["data"].items()
    ]
    rows += [[f"Model: {name}", _card(card)] for name, card in made["models"].items()]
    chosen = {
        name: value for name, value in made["settings"].items() if value is not None and value is not False
    }
    shown = (
        f"{name} {','.join(value) or 'none' if isinstance(value, list) else value}"
        for name, value in chosen.items()
    )
    return Table(
        "Provenance",
        ["What", "Detail"],
        [*rows, ["Settings", "; ".join(shown)]],
        labels=2,
        explain_rows=False,
    )


def left_out_table(run: Run) -> Table:
    rows = [[item["name"], item["from"], item["reason"]] for item in run.provenance["left_out"]]
    return Table("Left out", ["Name", "From", "Why"], rows, labels=3, explain_rows=False)


def _card(card: Mapping[str, str], digits: int | None = None) -> str:
    parts = card["source"], card["revision"][:digits], card["engine"], card["precision"]
    return _join(*parts, f"recipe {card['recipe']}")


def _join(*parts: str) -> str:
    return ", ".join(filter(None, parts))
