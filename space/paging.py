"""One page of a long list."""

from collections.abc import Callable

from space.views import PAGE_SIZE, Visit


def paged[Page](visit: Visit, fetch: Callable[..., Page], total: Callable[[Page], int]) -> Page:
    """The page that the visit asks for, or the last one if there are fewer."""
    page = fetch(limit=PAGE_SIZE, offset=visit.offset)
    last = max(total(page) - 1, 0) // PAGE_SIZE * PAGE_SIZE
    return page if visit.offset <= last else fetch(limit=PAGE_SIZE, offset=last)
