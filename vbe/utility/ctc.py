"""A CTC recogniser, decoded greedily. Unlike Whisper, it does not guess a damaged word from the sentence."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from vbe.errors import ModelUnavailable
from vbe.models.weights import hub_folder
from vbe.utility.wave_model import WaveModel

_VOCABULARY = "vocab.json"
_MARKER = re.compile(r"<.+>|\[.+\]")


class Ctc(WaveModel):
    head = "AutoModelForCTC"

    def __init__(self, source: str, device: str = "auto", precision: str = "float32") -> None:
        super().__init__(source, "ctc", device, precision)
        if "ForCTC" not in str(self.model.config.get("architectures")):
            raise ModelUnavailable(
                f"{source} has no CTC head: name a model that was tuned to recognise speech."
            )
        blank = self.model.config.get("pad_token_id", 0)
        try:
            tokens = json.loads((hub_folder(source, [_VOCABULARY]) / _VOCABULARY).read_bytes())
            self._letters = {
                int(at): re.sub("[|▁]", " ", token).lower()
                for token, at in tokens.items()
                if at != blank and not _MARKER.fullmatch(token)
            }
        except (ValueError, TypeError, AttributeError) as error:
            raise ModelUnavailable(
                f"The {_VOCABULARY} of {source} is not one language's tokens: give such a model as "
                "file.py:name."
            ) from error
        self.card = replace(self.card, name=self.model.source.rpartition("/")[2], recipe="1, greedy CTC")

    @property
    def alphabet(self) -> set[str]:
        return set("".join(self._letters.values()))

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.array(" ".join(self.words(wave))) for wave in waves]

    def words(self, wave: np.ndarray) -> list[str]:
        spelt = (
            "".join(self._letters.get(token, "") for token, _ in groupby(logits.argmax(axis=1).tolist()))
            for logits in self.logits(wave)
        )
        return " ".join(spelt).split()
