"""Verification trials among training speakers whom an attacker has not seen, by which it is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vbe.corpus.speech import Utterance
from vbe.metrics.eer import Trials
from vbe.metrics.similarity import unit

ENROLMENT_UTTERANCES = 7
ENROLMENTS_A_SPEAKER = 4
INPUTS_A_SPEAKER = 40


@dataclass(frozen=True)
class HeldBack:
    """Every enrolment against the inputs that it may fairly meet. Utterances are positions in a list."""

    enrolments: list[np.ndarray]
    inputs: np.ndarray
    meets: np.ndarray  # enrolments by inputs
    speaker: np.ndarray  # from here on, one entry a trial
    reference: np.ndarray

    def trials(self, vectors: np.ndarray) -> Trials:
        """`vectors` has a row for each utterance in the list."""
        references = unit(np.array([vectors[rows].mean(axis=0) for rows in self.enrolments]))
        return Trials((references @ unit(vectors[self.inputs]).T)[self.meets], self.speaker, self.reference)


def hold_back(utterances: Sequence[Utterance], genders: Mapping[str, str], seed: int) -> HeldBack:
    """As in VoicePrivacy's lists: across recordings where a speaker has several, and within a gender."""
    random = np.random.default_rng(seed)
    names, speaker = np.unique([u.speaker for u in utterances], return_inverse=True)
    sitting = np.unique([u.recording for u in utterances], return_inverse=True)[1]
    enrolments: list[np.ndarray] = []
    inputs: list[int] = []
    for own in (random.permutation(np.flatnonzero(speaker == index)) for index in range(len(names))):
        if len(set(sitting[own])) == 1:
            sitting[own] = np.arange(len(own)) % 2
        for one in list(dict.fromkeys(sitting[own]))[:ENROLMENTS_A_SPEAKER]:
            enrolments.append(own[sitting[own] == one][:ENROLMENT_UTTERANCES])
        inputs.extend(own[:INPUTS_A_SPEAKER])
    tested, enrolled = np.meshgrid(inputs, [rows[0] for rows in enrolments])
    target = speaker[tested] == speaker[enrolled]
    gender = np.array([genders.get(name, "") for name in names])[speaker]
    impostor = ~target & (gender[tested] == gender[enrolled])
    meets = (target & (sitting[tested] != sitting[enrolled])) | (impostor if impostor.any() else ~target)
    return HeldBack(enrolments, np.array(inputs), meets, speaker[tested][meets], speaker[enrolled][meets])
