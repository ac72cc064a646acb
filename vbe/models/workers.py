"""Where batches are decoded and extracted: on this machine's threads, or on a Dask cluster."""

import ctypes
import pickle
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from vbe.cores import cores
from vbe.corpus.audio import load_audio, require_unchanged
from vbe.corpus.speech import Utterance
from vbe.errors import InputError, VbeError
from vbe.models.base import Extractor
from vbe.models.device import has_native_bf16, integer_precision
from vbe.models.memory import naming_shortage, working_budget
from vbe.models.torch_settings import borrowing_torch
from vbe.progress import Progress

Batch = Sequence[Utterance]

CLUSTER_BATCHES = 2000
CLUSTER_PATIENCE_SECONDS = 10
_LONG_SECONDS = 60


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Batch], Future[list[np.ndarray]]]
    have_room: Callable[[Sequence[Batch]], bool]  # whether all of these may be under way at once


@contextmanager
def local_workers(extractor: Extractor) -> Iterator[Workers]:
    """One thread a core, each computing alone. That beats sharing out every small matrix product."""
    budget = working_budget(extractor.device)

    def have_room(batches: Sequence[Batch]) -> bool:
        longest = (max(utterance.seconds for utterance in batch) for batch in batches)
        return sum(map(extractor.working_megabytes, longest)) <= budget

    pool = ThreadPoolExecutor(cores(), thread_name_prefix="extraction")
    try:
        with borrowing_torch(), threadpool_limits(1, user_api="blas"):
            yield Workers(lambda batch: pool.submit(_run, extractor, batch), have_room)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        _return_freed_memory()


@contextmanager
def cluster_workers(extractor: Extractor, address: str, progress: Progress) -> Iterator[Workers]:
    """Workers read the audio and weights at this machine's paths. They use no store and no cache."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("A cluster needs Dask: install it with pip install 'vbe[cluster]'.") from error
    try:
        client = Client(address, timeout=CLUSTER_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: check that address.") from error
    if not client.nthreads():
        progress.note(f"The scheduler at {address} has no workers yet; waiting for one.")
    executor, packed = client.get_executor(pure=False), pickle.dumps(extractor)

    def submit(batch: Batch) -> Future[list[np.ndarray]]:
        return executor.submit(_run_packed, packed, [replace(u, path=u.path.absolute()) for u in batch])

    try:
        yield Workers(submit, lambda batches: len(batches) <= CLUSTER_BATCHES)
    except KilledWorker as error:
        raise VbeError(f"Workers at {address} keep dying on one batch: give them more memory.") from error
    except CancelledError as error:
        raise VbeError(f"The scheduler at {address} was lost: run again to resume.") from error
    finally:
        client.close()


def _run(extractor: Extractor, batch: Batch) -> list[np.ndarray]:
    try:
        waves = [load_audio(utterance) for utterance in batch]
    finally:  # or a result would be cached for audio that the file no longer holds
        require_unchanged(batch)
    with naming_shortage(extractor.card.name):
        results = extractor.extract(waves)
    if any(utterance.seconds > _LONG_SECONDS for utterance in batch):
        _return_freed_memory()
    return results


def _return_freed_memory() -> None:
    """glibc keeps what each thread has freed for that thread, which on many cores adds up to gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _run_packed(packed: bytes, batch: Batch) -> list[np.ndarray]:
    for utterance in batch:
        if not utterance.path.exists():
            raise InputError(f"A worker cannot see {utterance.path}: put the audio on a disk that all share.")
    extractor = _unpack(packed)
    integers = integer_precision()
    for precision, here in {
        "bfloat16": has_native_bf16(),
        "int8": integers == "int8",
        "int7": integers,
    }.items():
        if precision in extractor.card.precision and not here:
            raise InputError(
                f"A worker has no {precision}, unlike this machine: run again with VBE_FLOAT32=1."
            )
    with borrowing_torch():
        return _run(extractor, batch)


# A worker keeps its extractor between tasks, and so loads the network once.
_unpack = lru_cache(maxsize=1)(pickle.loads)
