"""The words of a wave, by greedy CTC. Unlike Whisper's, they have no punctuation to tell of its pauses."""

import json

import numpy as np
import torch
import transformers

from vbe.baselines.anonymisers.hub import RECOGNISER, fetching
from vbe.models.device import fastest_precision
from vbe.models.transformer_files import find_transformer
from vbe.models.transformer_loading import SHORTEST_PIECE, load_pretrained, standardised
from vbe.models.weights import hub_folder
from vbe.utility.whisper.pieces import cut_at_pauses

_VOCABULARY = "vocab.json"


class Recogniser:
    def __init__(self) -> None:
        with fetching():
            model = find_transformer(RECOGNISER, ["wav2vec2"])
            tokens = json.loads((hub_folder(RECOGNISER, [_VOCABULARY]) / _VOCABULARY).read_bytes())
        # The longer tokens are the blank and other markers, and a bar ends a word.
        self._letters = {i: token.replace("|", " ").lower() for token, i in tokens.items() if len(token) == 1}
        network = load_pretrained(transformers.AutoModelForCTC, model)
        self._network = network.to(getattr(torch, fastest_precision("cpu")))

    def __call__(self, wave: np.ndarray) -> list[str]:
        return [word for piece in cut_at_pauses(wave) for word in self._spell(piece).split()]

    @torch.no_grad()
    def _spell(self, wave: np.ndarray) -> str:
        samples = torch.tensor(np.pad(wave, (0, max(0, SHORTEST_PIECE - len(wave)))), dtype=torch.float32)
        logits = self._network(standardised(samples)[None].to(self._network.dtype)).logits[0]
        return "".join(self._letters.get(i, "") for i in logits.argmax(dim=1).unique_consecutive().tolist())
