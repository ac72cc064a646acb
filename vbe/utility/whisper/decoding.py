"""Greedy decoding of several windows at once."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from whisper.audio import TOKENS_PER_SECOND
from whisper.decoding import ApplyTimestampRules
from whisper.tokenizer import get_tokenizer

from vbe.utility.whisper.hypothesis import Hypothesis
from vbe.utility.whisper.layers import Encoding
from vbe.utility.whisper.network import Network
from vbe.utility.whisper.pieces import halves

_ENGLISH_ONLY_VOCABULARY = 51864
# A piece is heard again in halves when a stretch lasts this much longer than its words would, said slowly.
_SKIPPED_SECONDS = 3
_SLOW_SECONDS_A_TOKEN = 0.5
_SHORTEST_HALVED_SECONDS = 8


class Transcriber:
    """Decodes `rows` windows together, so that the weights are read once for all.

    Floating-point products take the spare rows too. The rounding then never varies, and no text depends on
    its neighbours.
    """

    def __init__(self, network: Network, language: str, rows: int) -> None:
        self._network, self._rows, self._english = network, rows, language == "en"
        vocabulary = network.decoder.token_embedding.num_embeddings
        self._tokenizer = tokenizer = get_tokenizer(
            multilingual=vocabulary > _ENGLISH_ONLY_VOCABULARY,
            num_languages=99 + max(vocabulary - _ENGLISH_ONLY_VOCABULARY - 1, 0),
            language=language,
        )
        self._never = torch.zeros(vocabulary)
        self._never[list(tokenizer.non_speech_tokens)] = -torch.inf
        self._never[tokenizer.eot + 1 : tokenizer.timestamp_begin] = -torch.inf
        self._not_first = [*tokenizer.encode(" "), tokenizer.eot]
        self._timestamp_rules = ApplyTimestampRules(
            tokenizer, 0, max_initial_timestamp_index=TOKENS_PER_SECOND
        )

    @torch.inference_mode()
    def transcribe(self, windows: Sequence[np.ndarray], timed: bool) -> list[str]:
        """The text in each wave of at most 30 s.

        Whisper may skip whole sentences of a long recording, above all where the speaker changes. With
        timestamps (`timed`) that is rarer, and it shows.
        """
        texts = [""] * len(windows)
        doubtful = []
        by_length = sorted(range(len(windows)), key=lambda i: -len(windows[i]))
        for start in range(0, len(windows), self._rows):
            group = by_length[start : start + self._rows]
            hypotheses = self._decode([self._network.encode(windows[i]) for i in group], timed)
            for i, hypothesis in zip(group, hypotheses, strict=True):
                if not hypothesis.invented:
                    texts[i] = self._tokenizer.decode(hypothesis.text).strip()
                    if timed and self._may_have_skipped(hypothesis):
                        doubtful.append(i)
        if doubtful:
            again = self.transcribe([half for i in doubtful for half in halves(windows[i])], timed)
            for i, first, second in zip(doubtful, again[::2], again[1::2], strict=True):
                texts[i] = f"{first} {second}".strip()
        return texts

    @torch.inference_mode()
    def trace(self, wave: np.ndarray, text: str) -> np.ndarray:
        """The log probabilities of the next token, after each token of a text that is given."""
        network, tokenizer = self._network, self._tokenizer
        tokens = [*tokenizer.sot_sequence_including_notimestamps, *tokenizer.encode(f" {text}")]
        window = network.encode(wave, thin=True)  # which is quick, and as good a test of the arithmetic
        states = network.read(torch.tensor([tokens], device=network.device), 0, [window], {})
        return network.logits(states[0]).log_softmax(-1).cpu().numpy()

    def _may_have_skipped(self, hypothesis: Hypothesis) -> bool:
        zero, tokens = self._tokenizer.timestamp_begin, hypothesis.tokens
        stamps = [(i, (token - zero) / TOKENS_PER_SECOND) for i, token in enumerate(tokens) if token >= zero]
        stretches = pairwise([*stamps, (len(tokens), hypothesis.seconds)])
        return hypothesis.seconds > _SHORTEST_HALVED_SECONDS and any(
            min(end, hypothesis.seconds) - start > (j - i - 1) * _SLOW_SECONDS_A_TOKEN + _SKIPPED_SECONDS
            for (i, start), (j, end) in stretches
        )

    def _decode(self, encodings: Sequence[Encoding], timed: bool) -> list[Hypothesis]:
        network, tokenizer = self._network, self._tokenizer
        prompt = tokenizer.sot_sequence if timed else tokenizer.sot_sequence_including_notimestamps
        cache: dict = {}
        states = network.read(torch.tensor([prompt] * self._rows, device=network.device), 0, encodings, cache)
        no_speech = network.logits(states[:, 0]).softmax(-1)[:, tokenizer.no_speech].tolist()
        rows = [
            Hypothesis(e.seconds, self._english, no_speech[i], tokenizer.eot) for i, e in enumerate(encodings)
        ]
        for position in range(len(prompt), len(network.decoder.positional_embedding)):
            logits = network.logits(states[:, -1]).cpu()
            tokens = [tokenizer.eot] * self._rows
            for i, row in enumerate(rows):
                if not row.finished:
                    tokens[i] = self._extend(row, logits[i], timed)
            if all(row.finished for row in rows):
                break
            windows = [None if row.finished else window for row, window in zip(rows, encodings, strict=True)]
            states = network.read(
                torch.tensor(tokens, device=network.device)[:, None], position, windows, cache
            )
        return rows

    def _extend(self, row: Hypothesis, logits: torch.Tensor, timed: bool) -> int:
        """Add the likeliest of the tokens that may come next."""
        logits = logits + self._never
        if not row.tokens:
            logits[self._not_first] = -torch.inf
        if timed:
            self._timestamp_rules.apply(logits[None], torch.tensor([row.tokens], dtype=torch.long))
        else:
            logits[self._tokenizer.timestamp_begin :] = -torch.inf
        score, token = logits.log_softmax(-1).max(-1)
        row.add(int(token), float(score))
        return int(token)
