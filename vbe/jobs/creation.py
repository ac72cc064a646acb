"""The jobs by which a host creates a benchmark. Each then queues its baselines."""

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
    except (VbeError, OSError):
        if fallback:
            queue_sample(HOST)
        raise
    queue_baselines(made.name, HOST)


def create_privacy(**options: Any) -> None:
    queue_baselines(freeze_privacy(**_arguments(**options)).name, HOST)


def create_purification(**options: Any) -> None:
    queue_baselines(freeze_purification(**_arguments(**options)).name, HOST)


def _arguments(filing: object, wer_limit: str = str(DEFAULT_WER_LIMIT), **others: Any) -> dict[str, Any]:
    try:
        return others | {"wer_limit": float(wer_limit)}
    except ValueError as error:
        raise InputError(
            f"The WER limit is a fraction, such as 0.3, so it cannot be {wer_limit!r}."
        ) from error
