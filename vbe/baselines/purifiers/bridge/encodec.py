"""EnCodec's continuous latents, before its quantiser: the space that VocalBridge works in."""

import json

import soxr
import torch
import transformers
from torch import Tensor
from torch.nn.functional import pad

from vbe.baselines.purifiers.bridge.latents import Latent
from vbe.corpus.audio import SAMPLE_RATE
from vbe.errors import ModelUnavailable
from vbe.models.transformer_files import CONFIG, Transformer
from vbe.models.transformer_loading import load_pretrained
from vbe.models.weights import hub_folder, source_name

ENCODEC = "facebook/encodec_24khz"
LEVEL = 0.05  # the RMS at which it hears speech
_WEIGHTS = "model.safetensors"


class Encodec(Latent):
    def __init__(self, source: str) -> None:
        super().__init__()
        folder = hub_folder(source, (CONFIG, _WEIGHTS))
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            usable = config["model_type"] == "encodec" and config["audio_channels"] == 1
        except ValueError, KeyError, TypeError:
            usable = False
        if not usable:
            raise ModelUnavailable(f"{source} does not describe a mono EnCodec: name one, such as {ENCODEC}.")
        model = Transformer(source_name(source), folder / _WEIGHTS, config, normalise=False)
        self.codec = load_pretrained(transformers.EncodecModel, model).requires_grad_(False)
        self.size, self._rate = self.codec.config.hidden_size, self.codec.config.sampling_rate

    def encode(self, waves: Tensor) -> Tensor:
        return self.codec.encoder(_resampled(waves * LEVEL, SAMPLE_RATE, self._rate)[:, None]).mT

    def decode(self, latents: Tensor, like: Tensor) -> Tensor:
        waves = _resampled(self.codec.decoder(latents.mT)[:, 0], self._rate, SAMPLE_RATE) / LEVEL
        return pad(waves, (0, like.shape[-1] - waves.shape[-1]))


def _resampled(waves: Tensor, rate: int, new_rate: int) -> Tensor:
    return torch.from_numpy(soxr.resample(waves.T.cpu().numpy(), rate, new_rate)).T.to(waves.device)
