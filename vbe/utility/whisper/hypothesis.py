"""The text of one window as it grows, with the guards against loops and invented words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

# A window holds no speech if Whisper is sure of that, or suspects it and has little faith in its own words.
SURELY_NO_SPEECH = 0.75
MAYBE_NO_SPEECH = 0.4
LITTLE_FAITH = -1.5  # the mean log probability of a token
# People repeat themselves too, so a loop is looked for only in text that outruns its audio.
BRISK_TOKENS_A_SECOND = 8
LOOP_REPEATS = 3
LOOP_TOKENS = 12
RUNAWAY_FACTOR = 2  # English text this many times as long is ended; other scripts need more tokens


@dataclass
class Hypothesis:
    seconds: float  # of audio
    english: bool
    no_speech: float  # Whisper's probability that nobody speaks
    end_token: int  # those below it are text, and those above it timestamps
    tokens: list[int] = field(default_factory=list)
    text: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    ended: bool = False

    def add(self, token: int, log_probability: float) -> None:
        self.log_probabilities.append(log_probability)
        if token == self.end_token:
            self.ended = True
            return
        self.tokens.append(token)
        if token < self.end_token:
            self.text.append(token)
            self._end_a_runaway()

    @property
    def finished(self) -> bool:
        return self.ended or self.no_speech > SURELY_NO_SPEECH

    @property
    def invented(self) -> bool:
        return self.no_speech > SURELY_NO_SPEECH or (
            self.no_speech > MAYBE_NO_SPEECH and fmean(self.log_probabilities) < LITTLE_FAITH
        )

    def _end_a_runaway(self) -> None:
        brisk = math.ceil(BRISK_TOKENS_A_SECOND * (self.seconds + 1))
        if len(self.text) >= brisk:
            surplus = _looping_tail(self.text)
            self.ended = surplus > 0 or (self.english and len(self.text) >= RUNAWAY_FACTOR * brisk)
            del self.text[len(self.text) - surplus :]


def _looping_tail(tokens: Sequence[int]) -> int:
    """If the tokens end in one phrase over and over, how many of them follow its first copy. Otherwise 0."""
    for period in range(1, len(tokens) // LOOP_REPEATS + 1):
        surplus = 0
        while surplus + period < len(tokens) and tokens[-1 - surplus] == tokens[-1 - surplus - period]:
            surplus += 1
        if surplus + period >= max(LOOP_REPEATS * period, LOOP_TOKENS):
            return surplus
    return 0
