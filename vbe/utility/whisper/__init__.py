"""Whisper transcripts, for the word error rate."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vbe.errors import InputError, ModelUnavailable
from vbe.models.base import ModelCard
from vbe.models.device import fastest_precision, integer_precision, resolve_device, torch_engine
from vbe.models.fast_paths import Accelerated
from vbe.models.torch_settings import prepare_torch
from vbe.models.weights import Weights, file_hash, hub_folder, source_name
from vbe.sample import SPEECH
from vbe.utility.whisper import hypothesis as guards
from vbe.utility.whisper.package import whisper_module
from vbe.utility.whisper.pieces import cut_at_pauses

if TYPE_CHECKING:
    from vbe.utility.whisper.decoding import Transcriber

ROWS = 16  # windows decoded together
_SIZE = re.compile(r"(tiny|base|small|medium)(\.en)?|large(-v[123]|-v3-turbo)?|turbo")
# openai-whisper's names, where the hub has others. The hub's whisper-large is the first version.
_HUB_SIZES = {"large": "large-v3", "large-v1": "large", "turbo": "large-v3-turbo"}
_FILES = ("config.json", "model.safetensors")
# The size of a vocabulary tells how many of the tokenizer's languages it has. English comes first.
_LANGUAGES_IN_VOCABULARY = {51864: 1, 51865: 99, 51866: 100}
# openai-whisper's network has no other choice of these, and the weights' shapes would not show one.
_FIXED = {"activation_function": "gelu", "tie_word_embeddings": True}
# Thinned padding and int8 are used only where they were measured to keep the error rate: whisper-small in
# English. Other weights may be far more sensitive, as whisper-tiny is.
_MEASURED = ("1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b", "en")


class Whisper(Accelerated["Transcriber"]):
    """`source` is a size such as tiny, a hub id, or a folder in the hub's layout."""

    tolerance = 0.01  # sound int8 gives about 0.002
    weights = Weights("openai/whisper-small", "Apache-2.0", _FILES)

    def __init__(self, source: str | None = None, language: str = "en", device: str = "auto") -> None:
        languages = list(whisper_module("tokenizer").LANGUAGES)
        if language not in languages:
            raise InputError(f"Whisper has no language {language!r}: use a code such as en, de or zh.")
        source = source or self.weights.source
        if _SIZE.fullmatch(source):
            source = f"openai/whisper-{_HUB_SIZES.get(source, source)}"
        self._language = language
        self.device = resolve_device(device)
        self._folder = hub_folder(source, _FILES)
        self._config = _read_config(self._folder / "config.json")
        if language not in languages[: _LANGUAGES_IN_VOCABULARY[self._config["vocab_size"]]]:
            raise InputError(f"{source} cannot transcribe {language!r}: name a Whisper model that can.")
        revision = file_hash(self._folder / "model.safetensors")
        self._thin = (revision, language) == _MEASURED
        self.card = ModelCard(
            name="whisper",
            source=source_name(source),
            revision=revision,
            engine=torch_engine(self.device),
            precision="float32",
            recipe=f"5, greedy, {language}, {'thinned' if self._thin else 'whole'} padding",
        )
        fastest = fastest_precision(self.device)
        integers = self._thin and self.device == "cpu" and integer_precision()
        self.choose_path(f"{fastest}+{integers}" if integers else fastest, fastest, "float32")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        prepare_torch()
        clips, transcribe = [cut_at_pauses(wave) for wave in waves], self.network.transcribe
        short = iter(transcribe([clip[0] for clip in clips if len(clip) == 1], timed=False))
        long = iter(transcribe([piece for clip in clips if len(clip) > 1 for piece in clip], timed=True))
        texts = ([next(long if len(clip) > 1 else short) for _ in clip] for clip in clips)
        return [np.array(" ".join(filter(None, parts))) for parts in texts]

    def working_megabytes(self, seconds: float) -> float:
        """Mostly the frames of the windows that are decoded together, and the state of their text."""
        tokens = min(32 + 8 * seconds, 448)
        numbers = (20 + 3 * ROWS) * 1500 + 2 * ROWS * tokens * self._config["decoder_layers"]
        return 100 + 4 * numbers * self._config["d_model"] / 1e6

    def build(self, path: str) -> Transcriber:
        from vbe.models.products import Products
        from vbe.utility.whisper.decoding import Transcriber
        from vbe.utility.whisper.network import Network

        weights, products = self._folder / "model.safetensors", Products(path, self.device)
        return Transcriber(Network(weights, self._config, products, self._thin), self._language, ROWS)

    def trace(self, network: Transcriber, waves: Sequence[np.ndarray]) -> np.ndarray:
        return network.trace(waves[0], (SPEECH / "text").read_text().partition("\n")[0].partition(" ")[2])


def how_it_decodes(card: Mapping[str, str]) -> str:
    """For a methods paragraph: each way in which this differs from Whisper's own code."""
    thinned = "The padding to 30 s is thinned to one frame in five, weighted in attention. " * (
        "thinned" in card["recipe"]
    )
    bits = card["precision"].partition("+int")[2]
    rounded = f"In most layers, weights are rounded to {bits} bits and their inputs to 8. " * bool(bits)
    return (
        f"{thinned}{rounded}"
        "There is no temperature fallback, and a clip over 30 s is cut at pauses. A window gives "
        f"no text if its no-speech probability is over {guards.SURELY_NO_SPEECH}, or over "
        f"{guards.MAYBE_NO_SPEECH} with a mean log probability under {guards.LITTLE_FAITH}. Past "
        f"{guards.BRISK_TOKENS_A_SECOND} tokens a second, a looping tail is trimmed to one copy, and "
        f"English text stops at {guards.RUNAWAY_FACTOR * guards.BRISK_TOKENS_A_SECOND}."
    )


def _read_config(path: Path) -> dict[str, int]:
    try:
        config = json.loads(path.read_bytes())
        if (
            config["model_type"] == "whisper"
            and config["vocab_size"] in _LANGUAGES_IN_VOCABULARY
            and all(config.get(name, value) == value for name, value in _FIXED.items())
        ):
            return config
    except ValueError, KeyError, TypeError:
        pass
    raise ModelUnavailable(
        f"{path} does not describe a Whisper model of OpenAI's design: name one, or a size."
    )
