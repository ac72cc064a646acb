"""Gradient descent that can be killed at any moment, and taken up again from its last checkpoint."""

import math
import time
from pathlib import Path
from typing import Any

import torch

from vbe.attackers.neural.chunks import Batch, Chunks
from vbe.attackers.neural.learners import Learner
from vbe.attackers.neural.recipe import Recipe
from vbe.cores import cores
from vbe.errors import InputError
from vbe.files import replacing
from vbe.models.torch_settings import prepare_torch
from vbe.progress import Progress

CHECKPOINT_SECONDS = 120
PRETRAINED_RATE = 0.05  # of the learning rate
WARM_UP = 0.1  # of all steps
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 5.0


class Trainer:
    """`identity` stands for the recipe and the speech. A checkpoint with another is never resumed."""

    def __init__(
        self, learner: Learner, chunks: Chunks, recipe: Recipe, device: str, checkpoint: Path, identity: str
    ) -> None:
        self._loss, self._chunks, self._recipe, self._device = learner.loss.to(device), chunks, recipe, device
        self._checkpoint, self._identity = checkpoint, identity
        slow = {id(parameter) for parameter in learner.pretrained}
        fresh = [parameter for parameter in self._loss.parameters() if id(parameter) not in slow]
        groups = [{"params": fresh, "share": 1.0}, {"params": learner.pretrained, "share": PRETRAINED_RATE}]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY)
        self.losses: list[float] = []  # one a step
        self.log: list[dict[str, Any]] = []  # one entry an epoch, after one for the start
        if checkpoint.exists():
            self._resume()

    def finish_epoch(self, epoch: int, progress: Progress) -> float:
        """Train to the end of an epoch, counted from 1, and give its mean loss."""
        length = self._chunks.steps_an_epoch
        steps = range(len(self.losses), epoch * length)
        progress.start(f"epoch {epoch} of {self._recipe.epochs}", len(steps))
        prepare_torch(cores())
        self._loss.train()
        saved = time.monotonic()
        for batch in self._chunks.batches(steps):
            self._step(batch)
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                self.save()
                saved = time.monotonic()
            progress.advance(1)
        return sum(self.losses[-length:]) / length

    def save(self) -> None:
        state: dict[str, Any] = {"identity": self._identity, "losses": self.losses, "log": self.log}
        state |= {"weights": self._loss.state_dict(), "optimiser": self._optimiser.state_dict()}
        with replacing(self._checkpoint, durable=True) as scratch, scratch.open("wb") as file:
            torch.save(state, file)

    def _step(self, batch: Batch) -> None:
        step = len(self.losses)
        done = (step + 0.5) / (self._recipe.epochs * self._chunks.steps_an_epoch)
        rate = self._recipe.learning_rate * min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        torch.manual_seed(self._recipe.seed + step)  # for dropout
        loss = self._loss(*(torch.from_numpy(array).to(self._device) for array in batch))
        self._optimiser.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self._loss.parameters(), LONGEST_GRADIENT).isfinite():
            raise InputError(
                f"Training diverged at step {step + 1}: start afresh with a lower --learning-rate."
            )
        self._optimiser.step()
        self.losses.append(loss.item())

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
            if same := state["identity"] == self._identity:
                self._loss.load_state_dict(state["weights"])
                self._optimiser.load_state_dict(state["optimiser"])
                self.losses, self.log = state["losses"], state["log"]
        except Exception as error:  # a damaged file fails in many ways
            raise InputError(
                f"{self._checkpoint} is damaged, or another program's: name another folder to start afresh."
            ) from error
        if not same:
            raise InputError(
                f"{self._checkpoint} comes from other settings or other speech: repeat the first command to "
                "resume, or delete it to start afresh."
            )
