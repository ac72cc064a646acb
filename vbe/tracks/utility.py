"""What the speech lost, in either track. The measures themselves are in `vbe.utility`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from vbe.corpus.records import TrialList
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.tracks.evidence import Evidence, Transcripts
from vbe.tracks.models import run_model
from vbe.tracks.outcome import Figures, Outcome, labelled, rows
from vbe.tracks.split import Label, shuffled
from vbe.utility.base import NothingToScoreAgainst, Speech, UtilityMeasure, measures


@dataclass(frozen=True)
class Apart:
    """Speech that only one measure scores, as VoicePrivacy has a set for emotion alone."""

    name: str
    corpora: Mapping[str, Corpus]

    @property
    def speech(self) -> Speech:
        return {version: corpus.utterances for version, corpus in self.corpora.items()}


_NONE: Mapping[str, Apart] = {}


def load_utility(
    outcome: Outcome, speech: Speech, apart: Mapping[str, Apart] = _NONE
) -> dict[str, UtilityMeasure]:
    """Done before any slow work, so that a missing model is reported at once."""
    settings, loaded = outcome.settings, {}
    for name, kind in measures().items():
        insisted = any(getattr(settings, setting) is not None for setting in kind.model_settings)
        usual = kind.by_default or insisted or name in apart
        if not (usual if settings.utility is None else name in settings.utility):
            continue
        try:
            named = insisted or settings.utility is not None
            make = partial(kind, settings, apart[name].speech if name in apart else speech)
            if measure := outcome.load(kind.model_name, make, named=named):
                loaded[name] = measure
        except NothingToScoreAgainst as error:
            if settings.utility is not None:
                raise InputError(str(error)) from error
            outcome.go_without(kind.model_name, str(error))
    return loaded


def score_utility(
    outcome: Outcome, loaded: dict[str, UtilityMeasure], speech: Speech, apart: Mapping[str, Apart] = _NONE
) -> None:
    if loaded:
        outcome.progress.preview(rows(outcome.figures))
    for name, measure in loaded.items():
        if own := apart.get(name):
            measure.about["set"] = own.name
            outcome.record_speech({f"{version} {own.name}": one for version, one in own.corpora.items()})
        scorable = measure.scorable(own.speech if own else speech)
        chosen = _subset(outcome, scorable)
        counts = {"scored": len(next(iter(chosen.values()))), "of": len(next(iter(scorable.values())))}
        outcome.provenance.setdefault("utility", {})[name] = counts | measure.about
        for version, record in measure.score(chosen, partial(run_model, outcome)).items():
            outcome.evidence.add(record, version)
        for warning in measure.warnings:
            outcome.warn(warning)
    outcome.figures |= measure_utility(outcome.evidence)


def measure_utility(evidence: Evidence) -> Figures:
    figures: Figures = {}
    for measure in measures().values():
        for (version,), record in evidence.all(measure.record).items():
            model, estimates = record.figures()
            figures |= labelled(estimates, model, version)
    if lists := evidence.all(TrialList).values():
        trials = np.concatenate([np.unique(one.utterance) for one in lists])
        for (version,), heard in evidence.all(Transcripts).items():
            figures |= labelled({"trial_wer": heard.wer_of(trials)}, heard.model, version)
    return figures


def _subset(outcome: Outcome, speech: Speech) -> Speech:
    # The split shuffles by the seed too; another order keeps the subset from being mostly references.
    everyone = (Label(u.id, u.speaker) for u in next(iter(speech.values())))
    order = shuffled(everyone, -1 - outcome.settings.seed)
    chosen = {label.utterance for label in order[: outcome.settings.utility_subset]}
    return {version: [u for u in own if u.id in chosen] for version, own in speech.items()}
