"""How many cores vbe may use, and sharing NumPy work among them."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_MOST_THREADS = 8  # more would only wait for the interpreter, each with a file in memory


def cores() -> int:
    """`CPU_CORES` where it is set, as on a Space; otherwise what affinity and the container's quota allow."""
    stated = os.environ.get("CPU_CORES", "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    from joblib import cpu_count

    return cpu_count()


def side_by_side[Result](work: Callable[..., Result], *items: Iterable[Any]) -> Iterator[Result]:
    """As `map`. Only a few items are begun ahead, so a reader who stops does not wait for the rest."""
    from threadpoolctl import threadpool_limits

    threads = min(cores(), _MOST_THREADS)
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, *items, buffersize=4 * threads)
