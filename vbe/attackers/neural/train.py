"""Training an attacker: hold speakers back, train and validate epoch by epoch, and save it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vbe import __version__
from vbe.attackers.neural.chunks import Chunks
from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.neural.validation import INPUTS_A_SPEAKER, hold_back
from vbe.attackers.training_speech import check_training, repeated_speakers
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Corpus, Utterance
from vbe.features.saved import ATTACKERS, Description, save
from vbe.metrics.eer import eer
from vbe.models.device import resolve_device
from vbe.models.torch_settings import borrowing_torch
from vbe.models.training.plan import validation_speakers
from vbe.models.weights import source_name
from vbe.progress import SILENT, Progress

WEAK_EER = 0.15

Log = Sequence[dict[str, Any]]


def train_network(
    training: Corpus, out: Path, recipe: Recipe, *, device: str = "auto", progress: Progress = SILENT
) -> Description:
    """Train on a checked corpus and save into `out`. After an interruption, the same call resumes."""
    check_training(training)
    device = resolve_device(device)
    learning, validation = _split(training, recipe.seed)
    with ATTACKERS.claimed(out) as checkpoint, borrowing_torch():
        from vbe.attackers.neural.learners import make_learner
        from vbe.models.training.trainer import Trainer

        chunks = Chunks(learning, recipe.batch, recipe.seed)
        learner = make_learner(recipe, len(chunks.speakers))
        identity = recipe, [(u.speaker, u.digest) for u in training.utterances]
        trainer = Trainer(learner.loss, chunks, recipe, device, checkpoint, identity, learner.pretrained)
        held = sorted({u.speaker for u in validation})
        progress.note(f"Training on {len(chunks.speakers)} speakers on {device}; {len(held)} are held back.")
        trainer.train(
            lambda: _validation_eer(learner.network.eval(), validation, training, recipe.seed, progress),
            "validation EER",
            progress,
        )
        record = asdict(recipe) | {"start_from": recipe.start_from and source_name(recipe.start_from)}
        record |= {
            "version": __version__,
            "speech": training.describe(),
            "held_back": held,
            "log": trainer.log,
        }
        speakers = sorted(learner.earlier_speakers.union(training.speakers))
        warnings = [] if recipe.model == "phone" else undertraining(trainer.log)
        description = Description(
            recipe.model, recipe.anonymised, speakers, learner.settings, record, warnings
        )
        save(out, description, learner.saved.state_dict())
    return description


def undertraining(log: Log) -> list[str]:
    """Signs that the attacker is weaker than it could be, and so would flatter an anonymiser."""
    first, last = log[0]["validation_eer"], log[-1]["validation_eer"]
    if last >= first:
        return [f"Training did not lower the validation EER ({first:.1%} before, {last:.1%} after)."]
    if last > WEAK_EER:
        return [
            f"The validation EER is still {last:.1%}: the attacker may be undertrained. Before crediting the "
            "anonymiser, try more speakers or epochs, and compare with vbe privacy --train."
        ]
    return []


def _split(training: Corpus, seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances to learn from, and a bounded number by other speakers to validate on."""
    random = np.random.default_rng(seed)
    held = validation_speakers(repeated_speakers(training.utterances), random)
    validation = []
    for speaker in held:
        own = [u for u in training.utterances if u.speaker == speaker]
        validation += [own[i] for i in random.permutation(len(own))[:INPUTS_A_SPEAKER]]
    return [u for u in training.utterances if u.speaker not in held], validation


def _validation_eer(
    network: Any, utterances: Sequence[Utterance], training: Corpus, seed: int, progress: Progress
) -> float:
    progress.start("validation", sum(u.seconds for u in utterances))
    vectors = []
    for utterance in utterances:
        vectors.append(network.embed_array(load_audio(utterance)))
        progress.advance(utterance.seconds)
    return eer(hold_back(utterances, training.genders, seed).trials(np.stack(vectors))).value or 0.0
