"""What the speech lost, in either track. The measures themselves are in `vbe.utility`."""

from functools import partial

from vbe.errors import InputError
from vbe.tracks.evidence import Evidence
from vbe.tracks.models import run_model
from vbe.tracks.outcome import Figures, Outcome, labelled, rows
from vbe.tracks.split import Label, shuffled
from vbe.utility.base import NothingToScoreAgainst, Speech, UtilityMeasure, measures


def load_utility(outcome: Outcome, speech: Speech) -> dict[str, UtilityMeasure]:
    """Done before any slow work, so that a missing model is reported at once."""
    settings, loaded = outcome.settings, {}
    for name, kind in measures().items():
        insisted = any(getattr(settings, setting) is not None for setting in kind.model_settings)
        if not (kind.by_default or insisted if settings.utility is None else name in settings.utility):
            continue
        try:
            named = insisted or settings.utility is not None
            if measure := outcome.load(kind.model_name, partial(kind, settings, speech), named=named):
                loaded[name] = measure
        except NothingToScoreAgainst as error:
            if settings.utility is not None:
                raise InputError(str(error)) from error
            outcome.go_without(kind.model_name, str(error))
    return loaded


def score_utility(outcome: Outcome, loaded: dict[str, UtilityMeasure], speech: Speech) -> None:
    if loaded:
        outcome.progress.preview(rows(outcome.figures))
    for name, measure in loaded.items():
        scorable = measure.scorable(speech)
        for warning in measure.warnings:
            outcome.warn(warning)
        chosen = _subset(outcome, scorable)
        counts = {"scored": len(next(iter(chosen.values()))), "of": len(next(iter(scorable.values())))}
        outcome.provenance.setdefault("utility", {})[name] = counts | measure.about
        for version, record in measure.score(chosen, partial(run_model, outcome)).items():
            outcome.evidence.add(record, version)
    outcome.figures |= measure_utility(outcome.evidence)


def measure_utility(evidence: Evidence) -> Figures:
    figures: Figures = {}
    for measure in measures().values():
        for (version,), record in evidence.all(measure.record).items():
            model, estimates = record.figures()
            figures |= labelled(estimates, model, version)
    return figures


def _subset(outcome: Outcome, speech: Speech) -> Speech:
    # The split shuffles by the seed too; another order keeps the subset from being mostly references.
    everyone = (Label(u.id, u.speaker) for u in next(iter(speech.values())))
    order = shuffled(everyone, -1 - outcome.settings.seed)
    chosen = {label.utterance for label in order[: outcome.settings.utility_subset]}
    return {version: [u for u in own if u.id in chosen] for version, own in speech.items()}
