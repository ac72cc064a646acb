"""A trained model's folder: weights as safetensors, a description in JSON, and until then a checkpoint."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from vbe.errors import InputError, ModelUnavailable
from vbe.files import replacing

if TYPE_CHECKING:
    from torch import Tensor

CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class Folders[Described]:
    """Those of one kind of model."""

    kind: str  # attacker or purifier; it names the files, and the command that trains one
    described_by: type[Described]  # a dataclass

    @property
    def description(self) -> str:
        return f"{self.kind}.json"

    @property
    def weights(self) -> str:
        return f"{self.kind}.safetensors"

    def check_unused(self, out: Path) -> None:
        if (out / self.description).exists():
            raise InputError(
                f"{out} already holds a finished {self.kind}: name another folder, or delete that one."
            )
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file: name a folder for the {self.kind}.")

    @contextmanager
    def claimed(self, out: Path) -> Iterator[Path]:
        """Keep other trainings out, and yield the checkpoint's path. It is deleted if the block succeeds."""
        self.check_unused(out)
        out.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(out / ".lock", blocking=False):
                for scratch in out.glob(f".{'[0-9a-f]' * 32}.part"):  # what a kill left half written
                    scratch.unlink()
                yield out / CHECKPOINT
                (out / CHECKPOINT).unlink()
        except Timeout as error:
            raise InputError(
                f"Another training is writing to {out}: wait for it, or name another folder."
            ) from error
        (out / ".lock").unlink(missing_ok=True)

    def save(self, folder: Path, description: Any, tensors: dict[str, Tensor]) -> None:
        """The description comes last, so a folder that has one is complete."""
        from safetensors.torch import save as serialise

        with replacing(folder / self.weights, durable=True) as scratch:
            scratch.write_bytes(serialise({name: one.cpu().contiguous() for name, one in tensors.items()}))
        with replacing(folder / self.description, durable=True) as scratch:
            scratch.write_text(json.dumps(asdict(description), indent=1) + "\n")

    def read_description(self, folder: Path) -> Described:
        if missing := [name for name in (self.description, self.weights) if not (folder / name).is_file()]:
            raise InputError(
                f"{folder} has no {missing[0]}: name a folder that vbe {self.kind} train has finished."
            )
        path = folder / self.description
        try:
            return TypeAdapter(self.described_by).validate_json(path.read_bytes(), strict=True)
        except ValueError as error:
            raise InputError(f"{path} is damaged: replace it with a sound copy.") from error

    def read_weights(self, folder: Path) -> dict[str, Tensor]:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            return load_file(path := folder / self.weights)
        except SafetensorError as error:
            raise ModelUnavailable(f"{path} is damaged: replace it with a sound copy.") from error
