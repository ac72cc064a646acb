"""A fast path is used only where it gives what the library's own layers give on the bundled sample."""

import hashlib
import platform
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

import numpy as np

from vbe import __version__
from vbe.cores import cores
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.speech import Utterance
from vbe.files import replacing
from vbe.home import private_folder
from vbe.models.base import Extractor
from vbe.models.device import exact_only, instruction_cap, processor_flags
from vbe.models.lazy import LOADING, loaded_once
from vbe.models.libraries import library_versions
from vbe.models.memory import naming_shortage, shortage
from vbe.models.torch_settings import borrowing_torch, prepare_torch
from vbe.sample import SPEECH

STOCK = "stock"  # the library's own layers in float32; the other paths are named for their precision
FAILED = "failed the check"


class Accelerated[Network](Extractor):
    """An extractor whose network has faster forms. Its `__init__` makes a card, then calls `choose_path`."""

    # The mean squared difference from the stock path's trace, as a share of the variance between its rows.
    tolerance: ClassVar[float] = 1e-6
    path: str

    @abstractmethod
    def build(self, path: str) -> Network: ...

    @abstractmethod
    def trace(self, network: Network, waves: Sequence[np.ndarray]) -> np.ndarray:
        """Rows of numbers that show a fault anywhere in the network."""

    @loaded_once
    def network(self) -> Network:
        return self.build(self.path)

    def choose_path(self, *fastest_first: str) -> None:
        """Take the first that passes the check, or else the stock path, and say so on the card."""
        paths = [STOCK] if exact_only() else [*dict.fromkeys(fastest_first), STOCK]
        self.path = self._verdict(paths) if len(paths) > 1 else STOCK
        engine = self.card.engine + " with stock layers" * (self.path == STOCK)
        if failed := paths[: paths.index(self.path)]:
            engine += f" after {' and '.join(failed)} {FAILED}"
        self.card = replace(self.card, engine=engine, precision=self.path.replace(STOCK, "float32"))

    def _verdict(self, paths: Sequence[str]) -> str:
        """Reached once for given weights, libraries and processor."""
        machine = platform.machine(), sorted(processor_flags()), instruction_cap(), self.device
        subject = self.card.name, self.card.revision, paths, __version__, library_versions(), machine
        file = private_folder("models") / "checks" / hashlib.sha256(repr(subject).encode()).hexdigest()[:20]
        if file.is_file() and (known := file.read_text(errors="replace")) in paths:
            return known
        with naming_shortage(self.card.name), borrowing_torch(), LOADING:
            path = self._first_sound(paths[:-1])
        with suppress(OSError), replacing(file) as scratch:  # a shared folder may be read-only
            scratch.write_text(path)
        return path

    def _first_sound(self, paths: Sequence[str]) -> str:
        prepare_torch(cores())
        waves = sample_waves()
        expected = self.trace(self.build(STOCK), waves)
        for path in paths:
            try:
                found = self.trace(network := self.build(path), waves)
            except Exception as error:  # a private operator that is gone, or has changed, fails in many ways
                if shortage(error):
                    raise
                continue
            if np.square(found - expected).mean() <= self.tolerance * expected.var(axis=0).mean():
                self.network = network
                return path
        return STOCK


def sample_waves() -> list[np.ndarray]:
    """Two seconds of each of four voices."""
    files = sorted(SPEECH.glob("*/*_01.opus"))[::3]
    return [load_audio(Utterance("", "", file))[: 2 * SAMPLE_RATE] for file in files]
