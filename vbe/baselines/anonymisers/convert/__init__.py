"""Voice conversion in the manner of VoicePrivacy's B5: the content, timing and melody, in another voice."""

import numpy as np
import torch

from vbe.baselines.anonymisers.convert.content import ContentEncoder
from vbe.baselines.anonymisers.convert.decoder import Decoder, load_decoder
from vbe.baselines.anonymisers.convert.vocoder import synthesise
from vbe.features.f0.intonation import Intonation, find_intonation
from vbe.models.lazy import loaded_once
from vbe.models.torch_settings import prepare_torch


class Converter:
    @torch.no_grad()
    def __call__(self, wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        prepare_torch()
        encoder, decoder = self._networks
        voice = int(rng.integers(len(decoder.colour)))
        contour = find_intonation(wave).contour
        pitch = Intonation(contour, *decoder.register[voice].tolist()).hertz
        predicted = decoder(encoder(wave)[None], torch.tensor([voice]))
        envelope, logits = (frames[0, : len(pitch)] for frames in predicted)
        return synthesise(envelope.numpy(), logits.sigmoid().numpy(), pitch, len(wave), rng)

    @loaded_once
    def _networks(self) -> tuple[ContentEncoder, Decoder]:
        return ContentEncoder(), load_decoder()


anonymise = Converter()
