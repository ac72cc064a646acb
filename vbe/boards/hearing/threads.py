"""Sharing an entry's files among the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from vbe.cores import cores
from vbe.corpus.speech import Utterance

_SECONDS_AT_ONCE = 240  # of audio, which take about a gigabyte


def side_by_side[Result](work: Callable[..., Result], *versions: Sequence[Utterance]) -> Iterator[Result]:
    """As `map`. Only a few files are begun ahead, so a cancelled job does not wait for the rest."""
    longest = max(one.seconds for version in versions for one in version)
    threads = min(cores(), int(_SECONDS_AT_ONCE / longest) or 1)
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, *versions, buffersize=4 * threads)
