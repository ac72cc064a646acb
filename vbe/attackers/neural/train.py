"""Training an attacker: hold speakers back, train and validate epoch by epoch, and save it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from vbe import __version__
from vbe.attackers.held_back import INPUTS_A_SPEAKER, hold_back, repeated_speakers
from vbe.attackers.neural.chunks import Chunks
from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.quick import check_training
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.features.saved import DESCRIPTION, Description, save
from vbe.metrics.eer import eer
from vbe.models.device import resolve_device
from vbe.models.torch_settings import borrowing_torch
from vbe.models.weights import source_name
from vbe.progress import SILENT, Progress

CHECKPOINT = "checkpoint.pt"
VALIDATION_SHARE = 0.15
MOST_VALIDATION_SPEAKERS = 40
WEAK_EER = 0.15

Log = Sequence[dict[str, Any]]


def train_network(
    training: Corpus, out: Path, recipe: Recipe, *, device: str = "auto", progress: Progress = SILENT
) -> Description:
    """Train on a checked corpus and save into `out`. After an interruption, the same call resumes."""
    check_training(training)
    device = resolve_device(device)
    learning, validation = _split(training, recipe.seed)
    with _claimed(out), borrowing_torch():
        from vbe.attackers.neural.learners import make_learner
        from vbe.attackers.neural.trainer import Trainer

        chunks = Chunks(learning, recipe.batch, recipe.seed)
        learner = make_learner(recipe, len(chunks.speakers))
        trainer = Trainer(learner, chunks, recipe, device, out / CHECKPOINT, _identity(training, recipe))
        held = sorted({u.speaker for u in validation})
        progress.note(f"Training on {len(chunks.speakers)} speakers on {device}; {len(held)} are held back.")
        if trainer.log:
            progress.note(f"Resuming after step {len(trainer.losses)}.")
        for epoch in range(len(trainer.log), recipe.epochs + 1):
            loss = trainer.finish_epoch(epoch, progress) if epoch else None
            error = _validation_eer(learner.network.eval(), validation, training, recipe.seed, progress)
            trainer.log.append({"epoch": epoch, "loss": loss, "validation_eer": error})
            trainer.save()
            stage = f"Epoch {epoch}: loss {loss:.3f}," if epoch else "Before training:"
            progress.note(f"{stage} validation EER {error:.1%}")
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
        (out / CHECKPOINT).unlink()
    return description


def check_folder(out: Path) -> None:
    if (out / DESCRIPTION).exists():
        raise InputError(f"{out} already holds a finished attacker: name another folder, or delete that one.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: name a folder for the attacker.")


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


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", blocking=False):
            for scratch in out.glob(f".{'[0-9a-f]' * 32}.part"):  # what a kill left half written
                scratch.unlink()
            yield
    except Timeout as error:
        raise InputError(
            f"Another training is writing to {out}: wait for it, or name another folder."
        ) from error
    (out / ".lock").unlink(missing_ok=True)


def _split(training: Corpus, seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances to learn from, and a bounded number by other speakers to validate on."""
    random = np.random.default_rng(seed)
    candidates = repeated_speakers(training.utterances)
    count = min(max(2, round(VALIDATION_SHARE * len(candidates))), MOST_VALIDATION_SPEAKERS)
    held = random.permutation(candidates)[:count].tolist()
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


def _identity(training: Corpus, recipe: Recipe) -> str:
    return hashlib.sha256(
        repr((recipe, [(u.speaker, u.digest) for u in training.utterances])).encode()
    ).hexdigest()
