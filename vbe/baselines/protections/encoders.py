"""The encoders that a protection attacks, each as a function through which gradients reach the wave."""

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from vbe.baselines.protections.descent import Embed, unit
from vbe.errors import InputError
from vbe.features.dvector import DVector
from vbe.features.dvector.speech import speech_mask, volume_gain
from vbe.features.registry import FEATURES

WINDOWS_AT_ONCE = 32

_DVECTOR = DVector()


def load_encoder(spec: str) -> Embed:
    """dvector, whisper, ecapa or xvector. All but the first take `=SOURCE`, a hub id or a folder."""
    name, _, source = spec.partition("=")
    if spec == "dvector":
        return dvector
    if name == "whisper":
        return _whisper(source)
    if name not in ("ecapa", "xvector"):
        raise InputError(f"A protection cannot attack {spec!r}: use dvector, whisper, ecapa or xvector.")
    network = FEATURES[name].kind(source or None, "cpu").load_network()
    return lambda wave: unit(network(wave[None])[0])


def dvector(wave: Tensor) -> Tensor:
    """The level and the pauses are found anew, since the perturbation moves both."""
    levelled, network = wave * volume_gain(wave.detach().numpy()), _DVECTOR.network
    speech = levelled[torch.from_numpy(speech_mask(levelled.detach().numpy()))]
    *earlier, last = network.windows(speech).split(WINDOWS_AT_ONCE, dim=1)
    # Computing the earlier windows again on the way back saves gigabytes on a long utterance.
    vectors = [checkpoint(network, batch, use_reentrant=False) for batch in earlier]
    return unit(torch.cat([*vectors, network(last)]).mean(dim=0))


def _whisper(source: str) -> Embed:
    """The mean and deviation of the first layer's states, which still hold the sound of the voice."""
    from vbe.baselines.whisper_frames import WHISPER, WhisperFrames

    frames = WhisperFrames(source or WHISPER)

    def embed(wave: Tensor) -> Tensor:
        states = frames(wave)
        return unit(torch.cat([states.mean(dim=0), states.std(dim=0, correction=0)]))

    return embed
