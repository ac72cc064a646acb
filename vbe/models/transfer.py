"""Downloads that show their bytes, and that never keep their caller from being cancelled."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait

from vbe.progress import WATCHER

_HEARTBEAT_SECONDS = 0.25


class Transfer:
    """What the downloading thread and the waiting one share."""

    def __init__(self) -> None:
        self.done = self.total = 0
        self.abandoned = False

    def reached(self, done: int, total: int) -> None:
        if self.abandoned:
            raise CancelledError
        self.done, self.total = done, total


def watched[T](name: str, fetch: Callable[[Transfer], T], stop: Callable[[], None] = lambda: None) -> T:
    """Fetch in another thread and report from this one, so that even a stalled download can be left."""
    transfer = Transfer()
    answer = in_background(lambda: fetch(transfer))
    try:
        while not wait([answer], _HEARTBEAT_SECONDS).done:
            WATCHER.get().downloading(name, transfer.done, transfer.total)
    except BaseException:
        transfer.abandoned = True
        stop()
        raise
    return answer.result()


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one does not hold up the end of the process."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer
