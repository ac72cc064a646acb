"""What users bring besides audio. A run stores these as they are."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Embeddings:
    """One vector an utterance, sorted by utterance id."""

    utterance: np.ndarray
    speaker: np.ndarray
    embedding: np.ndarray
    recording: np.ndarray  # "" where it is not known
    notes: tuple[str, ...] = ()  # how the files were read, where the user might expect otherwise


@dataclass(frozen=True)
class ScoreTable:
    """How alike some inputs (rows) and references (columns) are. A reference is a speaker or an utterance."""

    utterance: np.ndarray  # sorted
    speaker: np.ndarray  # each input's true speaker; "" when it is known only to be none of the references
    reference: np.ndarray  # sorted
    row: np.ndarray  # from here on, one entry a score, sorted by row and then column
    column: np.ndarray
    score: np.ndarray
    enrolled: np.ndarray | str = ""  # each reference's speaker, where the references are utterances
    unscored: int = 0  # trials of their list that have no score

    @property
    def paired(self) -> bool:
        """Whether its trials are of utterance against utterance."""
        return isinstance(self.enrolled, np.ndarray)

    @property
    def reference_speaker(self) -> np.ndarray:
        return self.enrolled if isinstance(self.enrolled, np.ndarray) else self.reference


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
