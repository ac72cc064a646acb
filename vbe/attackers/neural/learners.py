"""Each model as training sees it: a network, its loss, and what of it is saved."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from vbe.attackers.neural.recipe import ECAPA_CHANNELS, Recipe
from vbe.errors import InputError
from vbe.features.saved import DESCRIPTION
from vbe.features.speechbrain.ecapa import Ecapa
from vbe.features.trained import load_attacker
from vbe.features.transformer.wavlm import WavLM
from vbe.models.transformer_files import WAVE_MODELS, find_transformer

MARGIN = 0.2
SCALE = 30


@dataclass(frozen=True)
class Learner:
    network: Any  # has embed_array
    loss: nn.Module  # from waves and speakers; it holds the network
    saved: nn.Module
    pretrained: list[nn.Parameter] = field(default_factory=list)  # these learn slowly
    settings: dict[str, Any] = field(default_factory=dict)
    earlier_speakers: frozenset[str] = frozenset()


def make_learner(recipe: Recipe, speakers: int) -> Learner:
    torch.manual_seed(recipe.seed)
    return {"ecapa": _ecapa, "wavlm": _wavlm, "phone": _phone}[recipe.model](recipe, speakers)


class SpeakerLoss(nn.Module):
    """Softmax over the training speakers, with an additive angular margin."""

    def __init__(self, network: nn.Module, embedding_size: int, speakers: int) -> None:
        from speechbrain.nnet.losses import AdditiveAngularMargin

        super().__init__()
        self.network = network
        self.centres = nn.Parameter(nn.init.xavier_uniform_(torch.empty(speakers, embedding_size)))
        self.margin = AdditiveAngularMargin(MARGIN, SCALE)

    def forward(self, waves: Tensor, speaker: Tensor) -> Tensor:
        cosines = normalize(self.network(waves)) @ normalize(self.centres).T
        return cross_entropy(self.margin(cosines, one_hot(speaker, len(self.centres))), speaker)


class UnlabelledLoss(nn.Module):
    """For a network that gives its own loss."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, waves: Tensor, speaker: Tensor) -> Tensor:
        return self.network(waves)


def _ecapa(recipe: Recipe, speakers: int) -> Learner:
    from vbe.features.speechbrain.networks import build_ecapa

    if recipe.start_from:
        folder = Path(recipe.start_from).expanduser()
        start = load_attacker(folder) if (folder / DESCRIPTION).exists() else Ecapa(recipe.start_from)
        if not isinstance(start, Ecapa):
            raise InputError(f"{folder} is not an ECAPA: name one after --from.")
        network = start.load_network().requires_grad_(True)
        pretrained, earlier = list(network.parameters()), start.training_speakers
    else:
        width = recipe.channels or ECAPA_CHANNELS
        narrow = min(128, width // 2)
        network = build_ecapa([width] * 4 + [3 * width], attention_channels=narrow, se_channels=narrow)
        pretrained, earlier = [], frozenset()
    model: Any = network.embedding_model
    loss = SpeakerLoss(network, model.fc.conv.out_channels, speakers)
    return Learner(network, loss, model, pretrained, earlier_speakers=earlier)


def _wavlm(recipe: Recipe, speakers: int) -> Learner:
    from vbe.features.transformer.networks import add_head, load_headed

    start = find_transformer(recipe.start_from or WavLM.weights.source, WAVE_MODELS)
    network = load_headed(start) if start.has_head else add_head(start)
    model = network.model
    model.freeze_feature_encoder()
    # The head weighs every layer, so none may be dropped; and masking would hide the rhythm it is to learn.
    model.base_model.config.update({"layerdrop": 0.0, "apply_spec_augment": False})
    loss = SpeakerLoss(network, model.config.xvector_output_dim, speakers)
    pretrained = list((model if start.has_head else model.base_model).parameters())
    return Learner(network, loss, model, pretrained, network.settings)


def _phone(recipe: Recipe, speakers: int) -> Learner:
    from vbe.features.phone.network import PhoneNetwork

    network = PhoneNetwork()
    return Learner(network, UnlabelledLoss(network), network)
