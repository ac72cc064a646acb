"""Speaks the sentences of speech/text. Run as `python -m vbe.sample.make`; needs piper-tts and espeak-ng."""

import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download

from vbe.corpus.audio import SAMPLE_RATE
from vbe.sample import SPEECH

LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
CORI = "en/en_GB/cori/high/en_GB-cori-high.onnx"
JOHN = "en/en_US/john/medium/en_US-john-medium.onnx"
RMS = 10 ** (-26 / 20)
PAUSE = SAMPLE_RATE // 10
COMPRESSION = 0.89  # about 32 kbit/s


@dataclass(frozen=True)
class Piper:
    """A neural voice. Playing it `scale` times faster moves its pitch and formants, making another voice."""

    gender: str
    model: str
    scale: float

    def speak(self, sentence: str) -> tuple[np.ndarray, float]:
        from piper_tts import SynthesisConfig

        # Slower speech cancels the change of tempo; without noise, every run gives the same audio.
        config = SynthesisConfig(length_scale=1.05 * self.scale, noise_scale=0, noise_w_scale=0)
        [chunk] = _load_piper(self.model).synthesize(sentence, config)
        return chunk.audio_float_array, chunk.sample_rate * self.scale


@dataclass(frozen=True)
class Espeak:
    """A formant synthesiser's voice."""

    gender: str
    voice: str

    def speak(self, sentence: str) -> tuple[np.ndarray, float]:
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            subprocess.run(
                ["espeak-ng", "-v", self.voice, "-s", "155", "-w", file.name, sentence], check=True
            )
            return soundfile.read(file.name)


VOICES: dict[str, Piper | Espeak] = {
    "synthetic01": Piper("f", LJSPEECH, 1.0),
    "synthetic02": Piper("m", JOHN, 1.0),
    "synthetic03": Piper("f", CORI, 1.0),
    "synthetic04": Piper("m", LJSPEECH, 0.78),
    "synthetic05": Piper("f", JOHN, 1.25),
    "synthetic06": Piper("m", CORI, 0.78),
    "synthetic07": Piper("f", LJSPEECH, 1.2),
    "synthetic08": Piper("m", JOHN, 0.84),
    "synthetic09": Piper("f", CORI, 1.2),
    "synthetic10": Espeak("m", "en-us"),
    "synthetic11": Espeak("f", "en-us+f5"),
    "synthetic12": Espeak("m", "en-gb-x-rp+klatt"),
}


@cache
def _load_piper(model: str) -> Any:
    from piper_tts import PiperVoice

    weights, settings = (hf_hub_download("rhasspy/piper-voices", name) for name in (model, f"{model}.json"))
    return PiperVoice.load(weights, settings)


def main() -> None:
    for line in (SPEECH / "text").read_text().splitlines():
        utterance, sentence = line.split(maxsplit=1)
        speaker = utterance.partition("_")[0]
        wave = np.pad(soxr.resample(*VOICES[speaker].speak(sentence), SAMPLE_RATE), PAUSE)
        path = SPEECH / speaker / f"{utterance}.opus"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(
            path, wave * RMS / wave.std(), SAMPLE_RATE, "OPUS", format="OGG", compression_level=COMPRESSION
        )
    (SPEECH / "spk2gender").write_text("".join(f"{name} {voice.gender}\n" for name, voice in VOICES.items()))


if __name__ == "__main__":
    main()
