"""How long work reports on itself. The CLI draws bars from this, and a job writes it to its row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vbe.metrics.row import Metric


class Progress:
    """Reports nothing; subclass it to listen. Calls come from the thread that started the work."""

    def start(self, stage: str, total: float) -> None:
        """A stage begins, ending the one before. `total` is in any unit that tracks time."""

    def advance(self, amount: float) -> None:
        """Some of the current stage is done."""

    def downloading(self, name: str, done: int, total: int) -> None:
        """A model's bytes so far, of a total that is 0 until it is known. The stage goes on afterwards."""

    def note(self, message: str) -> None:
        """Something worth reading now, such as what was found in a folder."""

    def preview(self, metrics: Sequence[Metric]) -> None:
        """These figures are final, though slower ones are still to come."""


SILENT = Progress()
WATCHER = ContextVar("watcher", default=SILENT)


@contextmanager
def watching(progress: Progress) -> Iterator[Progress]:
    """Downloads report to this meanwhile. They begin deep inside models, which take no Progress."""
    token = WATCHER.set(progress)
    try:
        yield progress
    finally:
        WATCHER.reset(token)
