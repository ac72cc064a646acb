"""What users bring besides audio. Every field is an array, so a run stores these as they are."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Embeddings:
    """One vector an utterance, sorted by utterance id."""

    utterance: np.ndarray
    speaker: np.ndarray
    embedding: np.ndarray
    recording: np.ndarray  # "" where it is not known


@dataclass(frozen=True)
class ScoreTable:
    """How alike each input (row) and each reference speaker (column) are. NaN where no score was given."""

    utterance: np.ndarray  # sorted
    speaker: np.ndarray  # each input's true speaker; "" when it is known only to be none of the references
    reference: np.ndarray  # sorted
    score: np.ndarray


@dataclass(frozen=True)
class TrialList:
    """One VoicePrivacy trial list, with the enrolment that it is scored against."""

    enrolment_utterance: np.ndarray
    enrolment_speaker: np.ndarray
    reference: np.ndarray  # from here on, one entry a trial: the enrolled speaker
    utterance: np.ndarray
    speaker: np.ndarray  # the utterance's true speaker, as in ScoreTable; a target trial has it as reference


@dataclass(frozen=True)
class VerifierScores:
    """Each test utterance's score against its own speaker, before and after purification."""

    utterance: np.ndarray  # sorted
    speaker: np.ndarray
    protected: np.ndarray
    purified: np.ndarray
    clean: np.ndarray  # NaN where not given

    @property
    def voice(self) -> np.ndarray:
        """What intervals resample: the speaker, or where that is not known, the utterance itself."""
        return np.where(self.speaker == "", self.utterance, self.speaker)
