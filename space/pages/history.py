"""Every run that the visitor may see."""

from space.views import PAGE_SIZE, Visit, view
from vbe.boards.benchmarks import list_benchmarks
from vbe.store.runs import list_runs


def build() -> None:
    view("History", draw)


def draw(visit: Visit) -> str:
    runs, total = list_runs(
        visit.visitor,
        search=visit.text("search"),
        track=visit.text("track"),
        benchmark=visit.text("benchmark"),
        owner=visit.text("owner"),
        limit=PAGE_SIZE,
        offset=visit.offset,
    )
    return visit.render("history.html", runs=runs, total=total, benchmarks=list_benchmarks())
