"""The jobs by which a host creates a benchmark. Each then queues its baselines."""

from contextlib import suppress
from typing import Any

from vbe.boards.freezing import freeze_privacy, freeze_purification
from vbe.boards.librispeech import freeze_librispeech
from vbe.errors import InputError, VbeError
from vbe.jobs.opening import queue_baselines, queue_sample
from vbe.limits import DEFAULT_WER_LIMIT
from vbe.store.runs import HOST


def create_librispeech(mirror: str = "checked", fallback: str = "", **options: Any) -> None:
    """With `fallback`, the sample is scored if this fails, so that the app has something to show."""
    if mirror not in ("checked", "unchecked"):
        raise InputError(f"A mirror is checked or unchecked, so it cannot be {mirror!r}.")
    try:
        made = freeze_librispeech(checked=mirror == "checked", **_arguments(**options))
    except VbeError, OSError:
        if fallback:
            queue_sample(HOST)
        raise
    queue_baselines(made.name, HOST)


def create_privacy(**options: Any) -> None:
    queue_baselines(freeze_privacy(**_arguments(**options)).name, HOST)


def create_purification(**options: Any) -> None:
    queue_baselines(freeze_purification(**_arguments(**options)).name, HOST)


def checked_limit(wer_limit: str | None) -> float:
    with suppress(ValueError):
        if 0 < (limit := float(wer_limit or DEFAULT_WER_LIMIT)) <= 1:
            return limit
    raise InputError(f"The WER limit is a fraction, such as 0.3 for 30%, so it cannot be {wer_limit!r}.")


def _arguments(filing: object, wer_limit: str | None = None, **others: Any) -> dict[str, Any]:
    return others | {"wer_limit": checked_limit(wer_limit)}
