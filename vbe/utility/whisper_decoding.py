"""Greedy decoding that neither loops nor invents text where nobody speaks."""

from collections.abc import Sequence

import numpy as np
import torch
from whisper.tokenizer import get_tokenizer

from vbe.utility.whisper_layers import Encoding
from vbe.utility.whisper_network import Network

# Windows are decoded together, so that the weights are read once for all. The number of rows never varies,
# and so neither does the rounding: a transcript does not depend on its neighbours.
ROWS = 8
NO_SPEECH_PROBABILITY = 0.6
LOOP_REPEATS = 3
LOOP_TOKENS = 24
_ENGLISH_ONLY_VOCABULARY = 51864


class Transcriber:
    def __init__(self, network: Network, language: str) -> None:
        self._network = network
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
            for start in range(0, len(windows), ROWS):
                group = by_length[start : start + ROWS]
                decoded = self._decode([self._network.encode(windows[i]) for i in group])
                for i, tokens in zip(group, decoded, strict=True):
                    texts[i] = self._tokenizer.decode(tokens).strip()
        return texts

    def _decode(self, encodings: Sequence[Encoding]) -> list[list[int]]:
        network, cache = self._network, {}  # type: ignore[var-annotated]
        rows: list[Encoding | None] = list(encodings)
        texts: list[list[int]] = [[] for _ in rows]
        states = network.read(torch.tensor([self._prompt] * ROWS, device=network.device), 0, rows, cache)
        no_speech = network.logits(states[:, 0]).float().softmax(-1)[:, self._tokenizer.no_speech].tolist()
        rows = [row if no_speech[i] <= NO_SPEECH_PROBABILITY else None for i, row in enumerate(rows)]
        suppressed = self._not_first
        for position in range(len(self._prompt), len(network.decoder.positional_embedding)):
            tokens = (network.logits(states[:, -1]) + suppressed).argmax(-1, keepdim=True)
            for i, token in enumerate(tokens[: len(rows), 0].tolist()):
                if rows[i] is None or token == self._tokenizer.eot:
                    rows[i] = None
                    continue
                texts[i].append(token)
                if surplus := looping_tail(texts[i]):
                    rows[i], texts[i] = None, texts[i][:-surplus]
            if not any(rows):
                break
            states, suppressed = network.read(tokens, position, rows, cache), self._never
        return texts


def looping_tail(tokens: Sequence[int]) -> int:
    """How many of the last tokens only repeat a phrase, more often than a speaker would. Otherwise 0."""
    for period in range(1, len(tokens) // LOOP_REPEATS + 1):
        span = max(LOOP_REPEATS * period, LOOP_TOKENS)
        if len(tokens) >= span and tokens[-span:-period] == tokens[period - span :]:
            return span - period
    return 0
