"""Every run that the visitor may see."""

from functools import partial
from typing import Any

from space.paging import paged
from space.refusals import leading_back
from space.views import Visit, view
from vbe.boards.benchmarks import list_benchmarks
from vbe.store.runs import list_runs

FILTERS = ("search", "track", "benchmark", "owner", "since", "until")


def build() -> None:
    view("History", leading_back("History", draw))


def draw(visit: Visit) -> str:
    filters: dict[str, Any] = {name: text for name in FILTERS if (text := visit.text(name))}
    runs, total = paged(visit, partial(list_runs, visit.visitor, **filters), lambda page: page[1])
    return visit.render("history.html", runs=runs, total=total, filters=filters, benchmarks=list_benchmarks())
