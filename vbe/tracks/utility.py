"""What the speech lost, in either track: words by Whisper, quality by NISQA."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from vbe.errors import InputError
from vbe.features.base import Extractor
from vbe.metrics.intervals import Speakers, mean
from vbe.metrics.wer import word_error_rate
from vbe.tracks.evidence import Evidence, Quality, Transcripts
from vbe.tracks.models import Speech, run_model
from vbe.tracks.outcome import Figures, Outcome, labelled, rows
from vbe.tracks.settings import UTILITY
from vbe.tracks.split import Label, shuffled


@dataclass(frozen=True)
class UtilityModels:
    whisper: Extractor | None
    nisqa: Extractor | None


def load_utility(outcome: Outcome, speech: Speech) -> UtilityModels:
    """Done before any slow work, so that a missing model is reported at once."""
    from vbe.utility.nisqa import Nisqa
    from vbe.utility.whisper import Whisper

    settings = outcome.settings
    named = settings.utility is not None
    wanted = UTILITY if settings.utility is None else settings.utility
    whisper = nisqa = None
    if "wer" in wanted and len(speech) == 1 and not _has_transcripts(speech):
        reason = "WER needs transcripts, or the original speech to compare with: give one, or --utility mos."
        if named:
            raise InputError(reason)
        outcome.go_without("whisper", reason)
    elif "wer" in wanted:
        make = partial(Whisper, settings.whisper, settings.language, settings.device)
        whisper = outcome.load("whisper", make, named=named or settings.whisper is not None)
    if "mos" in wanted:
        make_nisqa = partial(Nisqa, settings.nisqa, settings.device)
        nisqa = outcome.load("nisqa", make_nisqa, named=named or settings.nisqa is not None)
    return UtilityModels(whisper, nisqa)


def score_utility(outcome: Outcome, models: UtilityModels, speech: Speech) -> None:
    """`speech` holds the same utterances in each version, with the untouched one first."""
    if models.whisper or models.nisqa:
        outcome.progress.preview(rows(outcome.figures))
    if models.nisqa:
        _rate(outcome, models.nisqa, _subset(outcome, speech, "mos"))
    if models.whisper:
        _transcribe(outcome, models.whisper, speech)
    outcome.figures |= measure_utility(outcome.evidence)


def measure_utility(evidence: Evidence) -> Figures:
    figures: Figures = {}
    for (version,), heard in evidence.all(Transcripts).items():
        figures |= labelled(word_error_rate(heard.errors, heard.words, heard.speaker), "whisper", version)
    for (version,), rated in evidence.all(Quality).items():
        figures |= labelled({"mos": mean(rated.mos, Speakers(rated.speaker), 1, 5)}, "nisqa", version)
    return figures


def _has_transcripts(speech: Speech) -> bool:
    first = next(iter(speech.values()))
    return 2 * sum(u.text is not None for u in first) >= len(first)


def _subset(outcome: Outcome, speech: Speech, measure: str) -> Speech:
    size, first = outcome.settings.utility_subset, next(iter(speech.values()))
    # The split shuffles by the seed too; another order keeps the subset from being mostly references.
    order = shuffled((Label(u.id, u.speaker) for u in first), -1 - outcome.settings.seed)
    chosen = {label.utterance for label in order[:size]}
    outcome.provenance.setdefault("utility", {})[measure] = {"scored": len(chosen), "of": len(first)}
    return {version: [u for u in own if u.id in chosen] for version, own in speech.items()}


def _rate(outcome: Outcome, nisqa: Extractor, speech: Speech) -> None:
    for version, scores in run_model(outcome, nisqa, speech).items():
        ids, speakers = np.array([(u.id, u.speaker) for u in speech[version]]).T
        outcome.evidence.add(Quality(ids, speakers, np.array(scores, float)), version)


def _transcribe(outcome: Outcome, whisper: Extractor, speech: Speech) -> None:
    import jiwer

    from vbe.utility.words import normalise

    untouched, transcribed = next(iter(speech)), _has_transcripts(speech)
    if transcribed and (missing := sum(u.text is None for u in speech[untouched])):
        outcome.warn(f"{missing} utterances have no transcript, and are left out of WER.")
        speech = {version: [u for u in own if u.text is not None] for version, own in speech.items()}
    speech = _subset(outcome, speech, "wer")
    heard = run_model(outcome, whisper, speech)
    outcome.provenance["utility"]["wer"]["transcribed"] = transcribed
    if transcribed:
        texts = [u.text or "" for u in speech[untouched]]
    else:
        outcome.warn(
            f"There are no transcripts, so WER compares with what Whisper heard in the {untouched} speech."
        )
        texts = [str(text) for text in heard.pop(untouched)]

    language = outcome.settings.language
    references = [normalise(text, language) for text in texts]
    ids, speakers = np.array([(u.id, u.speaker) for u in speech[untouched]]).T
    for version, transcripts in heard.items():
        hypotheses = [normalise(str(text), language) for text in transcripts]
        edits = map(jiwer.process_words, references, hypotheses)
        errors = np.array([e.substitutions + e.deletions + e.insertions for e in edits])
        words = np.array([len(reference.split()) for reference in references])
        raw, expected, got = np.array(transcripts), np.array(references), np.array(hypotheses)
        outcome.evidence.add(Transcripts(ids, speakers, raw, expected, got, errors, words), version)
