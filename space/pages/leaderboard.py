"""The home page: each benchmark's board, and how to enter it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from markupsafe import Markup

from space.paging import paged
from space.refusals import leading_back
from space.views import Visit, remembered, view
from vbe.boards.benchmarks import list_benchmarks
from vbe.boards.ranking import get_board
from vbe.jobs.opening import STANDARD, baselines_job, failure, queue_sample, under_way
from vbe.jobs.queue import submit
from vbe.jobs.uploads import HOST_HOURS, VISITOR_HOURS
from vbe.report.board import board_plot, restored, why_unranked
from vbe.report.drawing import svg
from vbe.report.published import PUBLISHED
from vbe.report.sections import Section
from vbe.store.runs import list_runs


def build() -> None:
    view("Leaderboard", leading_back("Leaderboard", draw), act)


def draw(visit: Visit) -> str:
    benchmarks = sorted(list_benchmarks(), key=lambda one: (one.synthetic, one.track))
    standard = {"job": under_way(STANDARD), "failure": failure(STANDARD)}
    demo = under_way("demo")
    if not benchmarks:
        runs, _ = list_runs(visit.visitor, limit=5)
        return visit.render("welcome.html", standard=standard, demo=demo, failed=failure("demo"), runs=runs)
    name = visit.text("benchmark") or benchmarks[0].name
    board = paged(visit, partial(get_board, name, **board_filter(visit)), lambda page: page.total)
    return visit.render(
        "leaderboard.html",
        benchmarks=benchmarks,
        board=board,
        restored=restored(board),
        plot=_plot(name),
        standard=standard if all(one.synthetic for one in benchmarks) else None,
        scoring=under_way("baselines", baselines_job(name)) or (board.benchmark.synthetic and demo),
        why_unranked=why_unranked,
        kept=HOST_HOURS if visit.visitor.host else VISITOR_HOURS,
        published=[Section("", tables=[PUBLISHED[board.benchmark.track]])],
    )


def board_filter(visit: Visit) -> dict[str, Any]:
    """What the address asks of a board, and so of its CSV."""
    return {
        "search": visit.text("search"),
        "max_wer": next((percent / 100 for percent in visit.ids("max_wer")), None),
        "sort": visit.text("sort") or "rank",
    }


def act(visit: Visit, form: Mapping[str, str]) -> None:
    if form.get("do") != STANDARD:
        queue_sample(visit.visitor)
    elif not under_way(STANDARD):
        submit(STANDARD, visit.visitor, name=STANDARD)


def _plot(benchmark: str) -> Markup | None:
    plot = board_plot(benchmark)
    return remembered(plot.content, lambda: svg(plot, (5.2, 2.9))) if plot else None
