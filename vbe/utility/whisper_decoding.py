"""Greedy decoding that neither loops nor invents text where nobody speaks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
import torch
from whisper.tokenizer import get_tokenizer

from vbe.utility.whisper_layers import Encoding
from vbe.utility.whisper_network import Network

# A window holds no speech if Whisper is sure of that, or suspects it and has little faith in its own words.
SURELY_NO_SPEECH = 0.75
MAYBE_NO_SPEECH = 0.4
LITTLE_FAITH = -1.5  # the mean log probability of a token
# A phrase that comes this many times in a row, and fills this many tokens, is a loop.
LOOP_REPEATS = 3
LOOP_TOKENS = 24
_ENGLISH_ONLY_VOCABULARY = 51864


@dataclass
class Hypothesis:
    """The text of one window, as it grows."""

    no_speech: float
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    finished: bool = False

    def add(self, token: int | None, log_probability: float) -> None:
        """Take the next token, or None for the end of the text."""
        self.log_probabilities.append(log_probability)
        if token is None:
            self.finished = True
            return
        self.tokens.append(token)
        if surplus := looping_tail(self.tokens):
            self.tokens, self.finished = self.tokens[:-surplus], True

    @property
    def invented(self) -> bool:
        return self.no_speech > SURELY_NO_SPEECH or (
            self.no_speech > MAYBE_NO_SPEECH and fmean(self.log_probabilities) < LITTLE_FAITH
        )


class Transcriber:
    """Decodes `rows` windows together, so that the weights are read once for all.

    Spare rows are computed too. The rounding then never varies, and no text depends on its neighbours.
    """

    def __init__(self, network: Network, language: str, rows: int) -> None:
        self._network, self._rows = network, rows
        vocabulary = network.decoder.token_embedding.num_embeddings
        self._tokenizer = get_tokenizer(
            multilingual=vocabulary > _ENGLISH_ONLY_VOCABULARY,
            num_languages=99 + max(vocabulary - _ENGLISH_ONLY_VOCABULARY - 1, 0),
            language=language,
        )
        self._prompt = self._tokenizer.sot_sequence_including_notimestamps
        self._never = torch.zeros(vocabulary, device=network.device)
        self._never[list(self._tokenizer.non_speech_tokens)] = -torch.inf
        self._never[self._tokenizer.eot + 1 :] = -torch.inf
        self._not_first = self._never.clone()
        self._not_first[[*self._tokenizer.encode(" "), self._tokenizer.eot]] = -torch.inf

    def transcribe(self, windows: Sequence[np.ndarray]) -> list[str]:
        """The text in each wave of at most 30 s."""
        texts = [""] * len(windows)
        by_length = sorted(range(len(windows)), key=lambda i: -len(windows[i]))
        with torch.inference_mode():
            for start in range(0, len(windows), self._rows):
                group = by_length[start : start + self._rows]
                decoded = self._decode([self._network.encode(windows[i]) for i in group])
                for i, hypothesis in zip(group, decoded, strict=True):
                    if not hypothesis.invented:
                        texts[i] = self._tokenizer.decode(hypothesis.tokens).strip()
        return texts

    def _decode(self, encodings: Sequence[Encoding]) -> list[Hypothesis]:
        network, end = self._network, self._tokenizer.eot
        cache: dict = {}
        states = network.read(
            torch.tensor([self._prompt] * self._rows, device=network.device), 0, encodings, cache
        )
        no_speech = network.logits(states[:, 0]).softmax(-1)[:, self._tokenizer.no_speech].tolist()
        rows = [Hypothesis(p, finished=p > SURELY_NO_SPEECH) for p in no_speech[: len(encodings)]]
        suppressed = self._not_first
        for position in range(len(self._prompt), len(network.decoder.positional_embedding)):
            scores, tokens = (network.logits(states[:, -1]) + suppressed).log_softmax(-1).max(-1)
            for row, token, score in zip(rows, tokens.tolist(), scores.tolist(), strict=False):
                if not row.finished:
                    row.add(None if token == end else token, score)
            if all(row.finished for row in rows):
                break
            windows = [None if row.finished else window for row, window in zip(rows, encodings, strict=True)]
            states, suppressed = network.read(tokens[:, None], position, windows, cache), self._never
        return rows


def looping_tail(tokens: Sequence[int]) -> int:
    """How many of the last tokens only repeat a phrase, more often than a speaker would. Otherwise 0."""
    for period in range(1, len(tokens) // LOOP_REPEATS + 1):
        span = max(LOOP_REPEATS * period, LOOP_TOKENS)
        if len(tokens) >= span and tokens[-span:-period] == tokens[period - span :]:
            return span - period
    return 0
