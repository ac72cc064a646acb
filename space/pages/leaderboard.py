"""The home page: each benchmark's board, and how to enter it."""

from collections.abc import Mapping

from markupsafe import Markup

from space.views import PAGE_SIZE, Visit, remembered, view
from vbe.boards.benchmarks import list_benchmarks
from vbe.boards.ranking import get_board
from vbe.jobs.queue import Job, list_jobs, submit
from vbe.report.board import board_plot
from vbe.report.drawing import svg
from vbe.report.published import PUBLISHED
from vbe.report.sections import Section
from vbe.store.runs import HOST, Visitor, list_runs


def build() -> None:
    view("Leaderboard", draw, act)


def draw(visit: Visit) -> str:
    benchmarks = sorted(list_benchmarks(), key=lambda one: (one.synthetic, one.track))
    demo = demo_job("queued", "running")
    if not benchmarks:
        runs, _ = list_runs(visit.visitor, limit=5)
        return visit.render("welcome.html", demo=demo, failed=demo_job("failed"), runs=runs)
    name = visit.text("benchmark") or benchmarks[0].name
    board = get_board(
        name,
        search=visit.text("search"),
        max_wer=next((percent / 100 for percent in visit.ids("max_wer")), None),
        sort=visit.text("sort") or "rank",
        limit=PAGE_SIZE,
        offset=visit.offset,
    )
    return visit.render(
        "leaderboard.html",
        benchmarks=benchmarks,
        board=board,
        plot=_plot(name),
        demo=demo,
        published=[Section("", tables=[PUBLISHED[board.benchmark.track]])],
    )


def act(visit: Visit, _form: Mapping[str, str]) -> None:
    if not demo_job("queued", "running"):
        queue_demo(visit.visitor)


def queue_demo(visitor: Visitor) -> None:
    submit("demo", visitor, name="The sample benchmarks", public=True)


def demo_job(*states: str) -> Job | None:
    """Everyone may see how far it is, since it evaluates only the bundled sample."""
    return next((job for job in list_jobs(HOST) if job.action == "demo" and job.state in states), None)


def _plot(benchmark: str) -> Markup | None:
    plot = board_plot(benchmark)
    return remembered(plot.content, lambda: svg(plot, (5.2, 2.9))) if plot else None
