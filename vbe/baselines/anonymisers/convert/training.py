"""Trains the decoder. Run as `python -m vbe.baselines.anonymisers.convert.training SPEECH WEIGHTS`.

Each utterance that is long enough becomes one target voice, so give one utterance a speaker.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vbe.baselines.anonymisers.convert.content import ContentEncoder
from vbe.baselines.anonymisers.convert.decoder import Decoder
from vbe.baselines.anonymisers.convert.vocoder import envelopes, voicing
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.reading import find_speech
from vbe.features.f0.intonation import find_intonation
from vbe.models.device import has_native_bf16
from vbe.models.torch_settings import borrowing_torch, prepare_torch

SHORTEST = 5 * SAMPLE_RATE
RMS = 0.05
STEPS = 2400
BATCH = 32
CROP = 64  # frames of content
RATE = 3e-3


@dataclass(frozen=True)
class Voice:
    content: Tensor
    envelope: Tensor  # this and the voicing have two frames for each of content
    voiced: Tensor
    register: Tensor

    def crop(self, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        start = int(rng.integers(len(self.content) - CROP))
        doubled = slice(2 * start, 2 * (start + CROP))
        return self.content[start : start + CROP], self.envelope[doubled], self.voiced[doubled]


def analyse(wave: np.ndarray, encoder: ContentEncoder) -> Voice:
    intonation, levelled = find_intonation(wave), wave * (RMS / wave.std())
    targets = envelopes(levelled, intonation.hertz), voicing(levelled), [intonation.centre, intonation.spread]
    return Voice(encoder(wave), *(torch.tensor(target, dtype=torch.float32) for target in targets))


def train(voices: Sequence[Voice], steps: int = STEPS) -> Decoder:
    """The decoder learns to rebuild each voice's own speech. It is told the voice, so its code need not."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    decoder = Decoder(len(voices))
    decoder.colour = torch.stack([voice.envelope.mean(dim=0) for voice in voices])
    decoder.register = torch.stack([voice.register for voice in voices])
    optimiser = torch.optim.AdamW(decoder.parameters(), RATE, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        chosen = rng.integers(len(voices), size=BATCH)
        content, envelope, voiced = map(torch.stack, zip(*(voices[i].crop(rng) for i in chosen), strict=True))
        with torch.autocast("cpu", torch.bfloat16, enabled=has_native_bf16()):
            predicted, logits = decoder(content, torch.tensor(chosen))
        error = predicted - envelope
        # The slopes across bands and over time count too, which keeps formants and onsets sharp.
        loss = error.abs().mean() + error.diff(dim=2).abs().mean() + error.diff(dim=1).abs().mean()
        optimiser.zero_grad()
        (loss + binary_cross_entropy_with_logits(logits, voiced)).backward()
        torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1)
        optimiser.step()
        schedule.step()
    return decoder.eval()


def main(speech: Path, out: Path, steps: int = STEPS) -> None:
    with borrowing_torch(), find_speech(speech) as corpus:
        prepare_torch()
        encoder, waves = ContentEncoder(), map(load_audio, corpus.utterances)
        decoder = train([analyse(wave, encoder) for wave in waves if len(wave) >= SHORTEST], steps)
    save_file({name: weights.half() for name, weights in decoder.state_dict().items()}, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
