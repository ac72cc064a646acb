"""Speaks words in a Piper voice, at a drawn height and tempo."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr

from vbe.baselines.anonymisers.hub import VOICES, fetching
from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import ModelUnavailable
from vbe.models.weights import hub_folder

# Each model, and how much faster it may be played, which moves its pitch and formants together.
SCALES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx": (0.8, 1.1),
    "en/en_US/john/medium/en_US-john-medium.onnx": (0.9, 1.25),
}
SLOWNESS = (0.95, 1.2)
LONGEST_SENTENCE = 40  # words; the voices learnt from short ones
RMS = 0.05
PAUSE = SAMPLE_RATE // 5


class Synthesiser:
    def __init__(self) -> None:
        self._voices = [(_load(model), scales) for model, scales in SCALES.items()]

    def __call__(self, words: Sequence[str], rng: np.random.Generator) -> np.ndarray:
        """Without words, a short silence."""
        from piper_tts import SynthesisConfig

        voice, scales = self._voices[rng.integers(len(self._voices))]
        scale, slowness = rng.uniform(*scales), rng.uniform(*SLOWNESS)
        # The model's own noise cannot be seeded, so there is none.
        config = SynthesisConfig(length_scale=slowness * scale, noise_scale=0, noise_w_scale=0)
        parts = [np.zeros(PAUSE, np.float32)]
        for sentence in _sentences(words):
            for chunk in voice.synthesize(sentence, config):
                wave = soxr.resample(chunk.audio_float_array, chunk.sample_rate * scale, SAMPLE_RATE)
                parts.append(np.pad(wave * (RMS / (wave.std() or 1)), (0, PAUSE)))
        return np.concatenate(parts)


def _sentences(words: Sequence[str]) -> list[str]:
    count = math.ceil(len(words) / LONGEST_SENTENCE)
    return [" ".join(part) + "." for part in np.array_split(words, count)] if words else []


def _load(model: str) -> Any:
    try:
        import onnxruntime
        from piper_tts import PiperConfig, PiperVoice
    except ImportError as error:
        raise ModelUnavailable("respeak needs Piper: install it with pip install 'vbe[respeak]'.") from error
    with fetching():
        folder = hub_folder(VOICES, [model, f"{model}.json"])
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # utterances are spoken side by side, one a core
    session = onnxruntime.InferenceSession(folder / model, options, ["CPUExecutionProvider"])
    return PiperVoice(session, PiperConfig.from_dict(json.loads((folder / f"{model}.json").read_bytes())))
