"""Training a bridge: align the pairs, hold speakers back, train and validate epoch by epoch, and save it."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vbe import __version__
from vbe.baselines.purifiers.bridge.diffusion import Bridge
from vbe.baselines.purifiers.bridge.saved import BRIDGES, SHIPPED, Description, folder_of
from vbe.baselines.purifiers.bridge.training.pairs import Pair, PairChunks, Versions, align_all
from vbe.baselines.purifiers.bridge.training.recipe import PurifierRecipe
from vbe.cores import cores
from vbe.corpus.audio import SAMPLE_RATE
from vbe.corpus.speech import LeftOut
from vbe.errors import InputError
from vbe.models.specs import from_anywhere, without_folders
from vbe.models.torch_settings import borrowing_torch, prepare_torch
from vbe.models.training.plan import validation_speakers
from vbe.models.training.trainer import Trainer
from vbe.progress import Progress

FEWEST_SPEAKERS = 4
VALIDATION_PAIRS = 60


def train_bridge(
    versions: Sequence[Versions], out: Path, recipe: PurifierRecipe, device: str, progress: Progress
) -> Description:
    """Train on checked pairs and save into `out`. After an interruption, the same call resumes."""
    start = _start(recipe)
    latent, whisper = from_anywhere(recipe.latent), recipe.whisper and from_anywhere(recipe.whisper)
    with BRIDGES.claimed(out) as checkpoint, borrowing_torch(), tempfile.TemporaryFile(dir=out) as file:
        prepare_torch(cores())
        torch.manual_seed(recipe.seed)
        bridge = Bridge(latent, whisper, recipe.steps)
        if start:
            bridge.filled_from(start)
        pairs, unaligned = align_all(versions, file, progress)
        warnings = _account_for(unaligned, len(versions))
        learning, validation = _split(pairs, recipe.seed)
        chunks = PairChunks(learning, recipe.batch, recipe.seed)
        if not start:
            bridge.take_scale(torch.from_numpy(chunks.batch(0)[0]))
        identity = recipe, [(clean.speaker, clean.digest, protected.digest) for clean, protected in versions]
        trainer = Trainer(
            bridge, chunks, recipe, device, checkpoint, identity, matrices=bridge.network.matrices()
        )
        speakers, held = ({pair.speaker for pair in some} for some in (pairs, validation))
        progress.note(f"Training on {len({p.speaker for p in learning})} speakers on {device}.")
        trainer.train(lambda: _error_left(bridge.eval(), validation, device), "validation error", progress)

        minutes = sum(len(pair.samples) for pair in pairs) / SAMPLE_RATE / 60
        record = {
            **{
                name: without_folders(one) if isinstance(one, str) else one
                for name, one in asdict(recipe).items()
            },
            "version": __version__,
            "speech": f"{len(speakers)} speakers, {len(pairs)} pairs, {minutes:.0f} min",
            "held_back": sorted(held),
            "log": trainer.log,
        }
        earlier = BRIDGES.read_description(start) if start and start != SHIPPED else None
        description = Description(
            latent,
            whisper,
            sorted(speakers.union(earlier.speakers if earlier else ())),
            earlier.from_shipped if earlier else start == SHIPPED,
            recipe.steps,
            record,
            warnings + _undertraining(trainer.log),
        )
        BRIDGES.save(
            out, description, {name: one.half() for name, one in bridge.network.state_dict().items()}
        )
    return description


def _start(recipe: PurifierRecipe) -> Path | None:
    """The folder of the first weights."""
    if recipe.from_scratch or not (recipe.start_from or recipe.latent == "spectrogram"):
        return None
    folder = folder_of(recipe.start_from)
    if (latent := BRIDGES.read_description(folder).latent) != from_anywhere(recipe.latent):
        raise InputError(f"{folder} works in another latent space: give --latent {latent}.")
    return folder


def _account_for(unaligned: Sequence[LeftOut], total: int) -> list[str]:
    if not unaligned:
        return []
    first = unaligned[0]
    found = f"{len(unaligned)} of {total} pairs cannot be aligned ({first.name}: {first.reason})"
    if 2 * len(unaligned) > total:
        raise InputError(f"{found}: check that files of one name hold the same utterance.")
    return [f"{found}, and were left out of its training."]


def _split(pairs: Sequence[Pair], seed: int) -> tuple[list[Pair], list[Pair]]:
    """The pairs to learn from, and a bounded number by other speakers to validate on."""
    counts, random = Counter(pair.speaker for pair in pairs), np.random.default_rng(seed)
    if len(counts) < FEWEST_SPEAKERS:
        raise InputError(
            f"The pairs are by {len(counts)} speakers: give at least {FEWEST_SPEAKERS}, since two are held "
            "back for validation."
        )
    repeated = [speaker for speaker, count in counts.items() if count > 1]  # these give a steadier figure
    held = validation_speakers(sorted(repeated if len(repeated) >= FEWEST_SPEAKERS else counts), random)
    unseen = [pair for pair in pairs if pair.speaker in held]
    validation = [unseen[at] for at in random.permutation(len(unseen))[:VALIDATION_PAIRS]]
    return [pair for pair in pairs if pair.speaker not in held], validation


@torch.inference_mode()
def _error_left(bridge: Bridge, pairs: Sequence[Pair], device: str) -> float:
    """The squared error of the latents' outline, as a share of what it was before purifying."""
    shares, latent = [], bridge.latent
    for pair in pairs:
        clean, perturbation = torch.tensor(pair.samples, dtype=torch.float32, device=device).T[:, None]
        level = (clean + perturbation).std()
        target, protected = latent.outline(latent.encode(clean / level)), (clean + perturbation) / level
        versions = latent.encode(protected), bridge.restore(protected, np.random.default_rng(0))
        before, after = (float((latent.outline(one) - target).square().mean()) for one in versions)
        shares.append(after / max(before, 1e-9))
    return float(np.median(shares))


def _undertraining(log: Sequence[dict[str, Any]]) -> list[str]:
    first, last = log[0]["validation_error"], log[-1]["validation_error"]
    if last < min(first, 1):
        return []
    return [
        f"Training left the validation error at {last:.0%}, from {first:.0%}. A weak purifier flatters a "
        "protection: try more pairs or epochs, and compare with the shipped bridge."
    ]
