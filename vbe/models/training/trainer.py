"""Gradient descent that can be killed at any moment, and taken up again from its last checkpoint."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from vbe.cores import cores
from vbe.errors import InputError
from vbe.files import replacing
from vbe.models.torch_settings import prepare_torch
from vbe.models.training.plan import Batch, Batches, Schedule
from vbe.progress import Progress

CHECKPOINT_SECONDS = 120
PRETRAINED_RATE = 0.05  # of the learning rate
WARM_UP = 0.1  # of all steps
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 5.0


class Trainer:
    """`identity` stands for the recipe and the speech. A checkpoint with another is never resumed.

    AdamW moves the loss's parameters, the `pretrained` ones slowly. Muon moves the `matrices` instead.
    """

    def __init__(
        self,
        loss: nn.Module,
        batches: Batches,
        schedule: Schedule,
        device: str,
        checkpoint: Path,
        identity: object,
        pretrained: Sequence[nn.Parameter] = (),
        matrices: Sequence[nn.Parameter] = (),
    ) -> None:
        self._loss, self._batches, self._schedule, self._device = loss.to(device), batches, schedule, device
        self._checkpoint, self._identity = checkpoint, hashlib.sha256(repr(identity).encode()).hexdigest()
        special = {id(parameter) for parameter in (*pretrained, *matrices)}
        fresh = [parameter for parameter in self._loss.parameters() if id(parameter) not in special]
        groups: list[dict[str, Any]] = [
            {"params": fresh},
            {"params": list(pretrained), "share": PRETRAINED_RATE},
        ]
        self._optimisers: dict[str, torch.optim.Optimizer] = {
            "optimiser": torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY)
        }
        if matrices:
            self._optimisers["muon"] = torch.optim.Muon(matrices, adjust_lr_fn="match_rms_adamw")
        self.losses: list[float] = []  # one a step
        self.log: list[dict[str, Any]] = []  # one entry an epoch, after one for the start
        if checkpoint.exists():
            self._resume()

    def train(self, validate: Callable[[], float], figure: str, progress: Progress) -> None:
        """Through the epochs that remain. `validate` gives a share, which is logged as `figure`."""
        if self.log:
            progress.note(f"Resuming after step {len(self.losses)}.")
        for epoch in range(len(self.log), self._schedule.epochs + 1):
            loss = self._finish_epoch(epoch, progress) if epoch else None
            value = validate()
            self.log.append({"epoch": epoch, "loss": loss, figure.lower().replace(" ", "_"): value})
            self._save()
            stage = f"Epoch {epoch}: loss {loss:.3f}," if epoch else "Before training:"
            progress.note(f"{stage} {figure} {value:.1%}")

    def _finish_epoch(self, epoch: int, progress: Progress) -> float:
        """Train to the end of an epoch, counted from 1, and give its mean loss."""
        length = self._batches.steps_an_epoch
        steps = range(len(self.losses), epoch * length)
        progress.start(f"epoch {epoch} of {self._schedule.epochs}", len(steps))
        prepare_torch(cores())
        self._loss.train()
        saved = time.monotonic()
        for batch in self._batches.batches(steps):
            self._step(batch)
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                self._save()
                saved = time.monotonic()
            progress.advance(1)
        return sum(self.losses[-length:]) / length

    def _save(self) -> None:
        state: dict[str, Any] = {"identity": self._identity, "losses": self.losses, "log": self.log}
        state["weights"] = self._loss.state_dict()
        state |= {name: optimiser.state_dict() for name, optimiser in self._optimisers.items()}
        with replacing(self._checkpoint, durable=True) as scratch, scratch.open("wb") as file:
            torch.save(state, file)

    def _step(self, batch: Batch) -> None:
        step = len(self.losses)
        done = (step + 0.5) / (self._schedule.epochs * self._batches.steps_an_epoch)
        rate = self._schedule.learning_rate * min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
        torch.manual_seed(self._schedule.seed + step)  # for dropout and noise
        loss = self._loss(*(torch.from_numpy(array).to(self._device) for array in batch))
        self._loss.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self._loss.parameters(), LONGEST_GRADIENT).isfinite():
            raise InputError(
                f"Training diverged at step {step + 1}: start afresh with a lower --learning-rate."
            )
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("share", 1)
            optimiser.step()
        self.losses.append(loss.item())

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
            if same := state["identity"] == self._identity:
                self._loss.load_state_dict(state["weights"])
                for name, optimiser in self._optimisers.items():
                    optimiser.load_state_dict(state[name])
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
