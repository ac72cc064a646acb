"""torch's settings belong to the whole process. vbe changes them while it works, and then puts them back."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_LOCK = threading.RLock()
_borrowers = 0
_put_back: Callable[[], None] | None = None


@contextmanager
def borrowing_torch() -> Iterator[None]:
    """Work that may call `prepare_torch` goes inside. This does not import torch, which takes seconds."""
    global _borrowers, _put_back
    with _LOCK:
        _borrowers += 1
        if "torch" in sys.modules:
            _remember()
    try:
        yield
    finally:
        with _LOCK:
            _borrowers -= 1
            if not _borrowers and _put_back:
                _put_back()
                _put_back = None


def prepare_torch(threads: int = 1) -> None:
    """Make torch compute on this many threads, and make float32 mean float32."""
    import torch

    with _LOCK:
        if not _borrowers:  # as for a batch that ends after its run was cancelled
            return
        _remember()
        torch.set_num_threads(threads)
        torch.set_float32_matmul_precision("highest")
        torch.backends.cudnn.allow_tf32 = False


def _remember() -> None:
    global _put_back
    if _put_back:
        return
    import torch

    backends: Any = torch.backends
    threads, random = torch.get_num_threads(), torch.get_rng_state()
    kinds = backends.cuda.matmul, backends.mkldnn.matmul, backends.cudnn.conv, backends.cudnn.rnn
    precisions = [kind.fp32_precision for kind in kinds]
    matmul, cudnn = "highest", True
    # torch has an older form of the same switches, which it will not read once the newer one has been used.
    with suppress(RuntimeError):
        matmul = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        cudnn = backends.cudnn.allow_tf32

    def put_back() -> None:
        torch.set_num_threads(threads)
        torch.set_rng_state(random)
        torch.set_float32_matmul_precision(matmul)
        backends.cudnn.allow_tf32 = cudnn
        for kind, precision in zip(kinds, precisions, strict=True):
            kind.fp32_precision = precision

    _put_back = put_back
