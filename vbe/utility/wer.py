"""The words that the speech lost, as a recogniser transcribes it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vbe.corpus.languages import language_of
from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.metrics.intervals import Estimate
from vbe.metrics.wer import word_error_rate
from vbe.models.base import Extractor
from vbe.settings import Settings
from vbe.utility.base import NothingToScoreAgainst, Run, Scored, Speech, UtilityMeasure, labels
from vbe.utility.ctc import Ctc
from vbe.utility.recognisers import ReadyMade, load_recogniser
from vbe.utility.words import normalise


@dataclass(frozen=True)
class Transcripts(Scored):
    transcript: np.ndarray  # as the recogniser wrote it
    reference: np.ndarray  # this and the hypothesis are normalised
    hypothesis: np.ndarray
    errors: np.ndarray
    words: np.ndarray
    model: str = "whisper"

    def figures(self) -> tuple[str, dict[str, Estimate]]:
        return self.model, word_error_rate(self.errors, self.words, self.speaker)

    def wer_of(self, utterances: np.ndarray) -> Estimate:
        if not (among := np.isin(self.utterance, utterances)).any():
            return Estimate(None)
        return word_error_rate(self.errors[among], self.words[among], self.speaker[among])["wer"]

    @property
    def answers(self) -> np.ndarray:
        return self.reference


class WordErrors(UtilityMeasure):
    kind, record, model_name = "transcripts", Transcripts, "whisper"
    model_settings = ("whisper", "asr", "transcripts")

    def __init__(self, settings: Settings, speech: Speech) -> None:
        super().__init__(settings, speech)
        self._untouched, first = next(iter(speech.items()))
        self._transcribed = 2 * sum(u.text is not None for u in first) >= len(first)
        if len(speech) == 1 and not self._transcribed:
            raise NothingToScoreAgainst(
                "WER needs transcripts, or the original speech to compare with: give one, or --utility mos."
            )
        self._language = _language(first, settings.language)
        self.about["transcribed"], self.needs_untouched = self._transcribed, not self._transcribed
        if self._language != settings.language:
            self.about["language"] = self._language
        self._model = (
            ReadyMade(settings.transcripts, speech) if settings.transcripts else self._load(settings)
        )
        self.card = self._model.card
        if isinstance(self._model, ReadyMade) and not (
            self._transcribed or self._untouched in self._model.texts
        ):
            raise InputError(
                f"The speech has no transcripts to compare with: add {self._untouched}=FILE to --transcripts."
            )

    def _load(self, settings: Settings) -> Extractor:
        try:
            return load_recogniser(replace(settings, language=self._language))
        except InputError as error:
            if self._language == settings.language:
                raise
            raise NothingToScoreAgainst(f"The speech is labelled as {self._language}. {error}") from error

    def scorable(self, speech: Speech) -> Speech:
        spoken = {v: [u for u in own if language_of(u) in ("", self._language)] for v, own in speech.items()}
        if foreign := len(speech[self._untouched]) - len(spoken[self._untouched]):
            self.warnings.append(
                f"{foreign} utterances are in other languages than {self._language}, and are left out of "
                "WER: evaluate each language apart."
            )
        speech = spoken
        if not self._transcribed:
            self.warnings.append(
                f"There are no transcripts, so WER compares with the recogniser's own of the "
                f"{self._untouched} speech."
            )
        elif missing := sum(u.text is None for u in speech[self._untouched]):
            self.warnings.append(f"{missing} utterances have no transcript, and are left out of WER.")
            return {version: [u for u in own if u.text is not None] for version, own in speech.items()}
        return speech

    def score(self, speech: Speech, run: Run) -> dict[str, Transcripts]:
        written: dict[str, Sequence[Any]] = dict(
            self._model.of(speech) if isinstance(self._model, ReadyMade) else run(self._model, speech)
        )
        utterances = speech[self._untouched]
        said = [u.text for u in utterances] if self._transcribed else written.pop(self._untouched)
        references = [normalise(str(text), self._language) for text in said]
        if isinstance(self._model, Ctc):
            self._check_alphabet("".join(references), self._model.alphabet)
        return {
            version: Transcripts(*labels(utterances), *self._errors(references, texts), self.card.name)
            for version, texts in written.items()
        }

    def _check_alphabet(self, text: str, alphabet: set[str]) -> None:
        letters = [one for one in text if one.isalpha()]
        if len(strange := [one for one in letters if one not in alphabet]) > 0.005 * len(letters):
            self.warnings.append(
                f"{self.card.name} cannot write letters of the transcripts, such as {strange[0]}, so its WER "
                "says little: name a recogniser for this language."
            )

    def _errors(self, references: list[str], texts: Sequence[Any]) -> tuple[Any, Any, Any, Any, Any]:
        import jiwer

        hypotheses = [normalise(str(text), self._language) for text in texts]
        edits = map(jiwer.process_words, references, hypotheses, strict=True)
        errors = np.array([e.substitutions + e.deletions + e.insertions for e in edits])
        words = np.array([len(reference.split()) for reference in references])
        return np.array(texts), np.array(references), np.array(hypotheses), errors, words

    @staticmethod
    def method(about: Mapping[str, Any], settings: Mapping[str, Any], models: Mapping[str, Any]) -> str:
        made = "greedy Whisper transcripts"
        if settings.get("asr") or settings.get("transcripts"):
            made = (
                f"transcripts by {settings['asr']}"
                if settings["asr"]
                else "transcripts that the user supplied"
            )
        against = "the given transcripts" if about["transcribed"] else "those of the untouched speech"
        sentence = (
            f"WER is total errors over total words on {about['scored']} of {about['of']} utterances, "
            f"from {made} (language {about.get('language', settings['language'])}) against {against}, both "
            "through Whisper's text normaliser."
        )
        if any("greedy CTC" in card["recipe"] for card in models.values()):
            return f"{sentence} It decodes greedily with no language model, in pieces of up to 30 s."
        if "whisper" not in models:
            return sentence
        from vbe.utility.whisper import how_it_decodes

        return f"{sentence} {how_it_decodes(models['whisper'])}"


def _language(utterances: Sequence[Utterance], chosen: str) -> str:
    """The chosen one, unless the speech is labelled and has none of it."""
    labelled = Counter(map(language_of, utterances))
    return chosen if chosen in labelled or "" in labelled or not labelled else labelled.most_common()[0][0]
