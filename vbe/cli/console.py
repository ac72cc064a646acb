"""The terminal: results on standard output, progress and warnings on standard error."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box, progress
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from vbe.progress import Progress, watching
from vbe.report.table import Table

if TYPE_CHECKING:
    from vbe.metrics.row import Metric
    from vbe.report.sections import Section
    from vbe.store.records import Run

# Names and transcripts are the user's text, so nothing in them is markup.
OUT = Console(markup=False, highlight=False, emoji=False)
ERR = Console(markup=False, highlight=False, emoji=False, stderr=True)
LOG_EVERY_SECONDS = 30


class _Bars(Progress):
    def __init__(self, bars: progress.Progress) -> None:
        self._bars = bars
        self._task = bars.add_task("starting", total=None)
        self._download = bars.add_task("", total=None, visible=False)
        self._model = ""  # that is being downloaded
        self._logged = time.monotonic()
        self._noted: set[str] = set()

    def start(self, stage: str, total: float) -> None:
        from vbe.jobs.stages import title_of

        self._bars.update(self._download, visible=False)
        self._bars.reset(self._task, description=title_of(stage), total=total)
        self._logged = time.monotonic()

    def advance(self, amount: float) -> None:
        self._bars.update(self._download, visible=False)
        self._bars.advance(self._task, amount)
        if (task := self._bars.tasks[0]).completed and self._log_is_due():
            left = (task.elapsed or 0) * (100 / task.percentage - 1) / 60
            say(f"{task.description}: {task.percentage:.0f}%, about {left:.1f} min left", ERR)

    def downloading(self, name: str, done: int, total: int) -> None:
        from vbe.jobs.stages import download_title

        if not total:
            return
        if name != self._model:
            self._bars.reset(self._download)
            self._model, self._logged = name, -LOG_EVERY_SECONDS
        title = download_title(name, done, total)
        self._bars.update(self._download, description=title, completed=done, total=total, visible=True)
        if self._log_is_due():
            say(title, ERR)

    def _log_is_due(self) -> bool:
        """A log has no bars, so it gets a line now and then."""
        if ERR.is_terminal or time.monotonic() - self._logged < LOG_EVERY_SECONDS:
            return False
        self._logged = time.monotonic()
        return True

    def note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            say(message, ERR, "yellow" if message.startswith("Warning") else "")


class _BarsWithPreview(_Bars):
    """The preview waits for a further stage. When all else is cached, the final tables follow at once."""

    _waiting: Sequence[Metric] = ()

    def preview(self, metrics: Sequence[Metric]) -> None:
        self._waiting = metrics

    def start(self, stage: str, total: float) -> None:
        if self._waiting:
            self._show(self._waiting)
            self._waiting = ()
        super().start(stage, total)

    def _show(self, metrics: Sequence[Metric]) -> None:
        from vbe.report.results import main_tables
        from vbe.tracks.headline import headline

        say(f"\n{headline(metrics)}", ERR)
        for table in main_tables(metrics):
            ERR.print(_grid(table, ERR), crop=False)
        say("These figures are final. Scoring WER and MOS now; --utility-subset N is quicker.", ERR)


@contextmanager
def progress_bars(*, preview: bool = False) -> Iterator[Progress]:
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    bars = progress.Progress(
        *columns,
        console=ERR,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,
        disable=not ERR.is_terminal,
    )
    with bars, watching(_BarsWithPreview(bars) if preview else _Bars(bars)) as watcher:
        yield watcher


def say(text: str, console: Console = OUT, style: str = "") -> None:
    console.print(_printable(text), style=style, soft_wrap=not console.is_terminal)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, allow_nan=False, default=str))


def print_tables(tables: Sequence[Table], *, explain: bool = True) -> None:
    for table in tables:
        OUT.print(_grid(table, OUT), crop=False)
        if table.note:
            say(table.note, style="dim")
    if explain:
        _explain(tables)


def _explain(tables: Sequence[Table]) -> None:
    if terms := {term: meaning for table in tables for term, meaning in table.terms.items()}:
        say("\n" + "\n".join(f"{term}: {meaning}" for term, meaning in terms.items()), style="dim")


def print_run(run: Run, as_json: bool) -> None:
    from vbe.report.results import main_tables

    if as_json:
        print_json(run.as_json())
        return
    print_heading(run)
    print_tables(main_tables(run.metrics))
    say(
        "\nFor the leak test, the fitted figures, Cllr and others, who is exposed and the methods: vbe "
        f"runs show {run.id}"
    )
    weak = run.track == "privacy" and not any(m.scenario == "semi-informed" for m in run.metrics)
    if weak and run.source == "audio" and not run.benchmark:
        say("An attacker who trains on the system's output may find more: add --train.")


def print_heading(run: Run) -> None:
    say(f"\nRun {run.id}: {run.name}", style="bold")
    say(run.headline)
    if run.refusal:
        say(f"Not ranked. {run.refusal}", style="yellow")
    if run.unavailable:
        say(f"Not measured: {', '.join(run.unavailable)}.", style="yellow")


def print_sections(sections: Sequence[Section]) -> None:
    """All of a page but its plots."""
    for section in sections:
        if section.text:
            say(f"\n{section.title}" if section.title else "", style="bold")
            say(section.text)
        for item in section.misheard:
            words = (said if said == heard else f"[{said} -> {heard}]" for said, heard in item.differences)
            say(f"{item.utterance}: {' '.join(words)}")
        print_tables(section.tables, explain=False)
    _explain([table for section in sections for table in section.tables])


def _grid(table: Table, console: Console) -> Grid:
    """A figure is never cut short: in a narrow terminal its interval goes below it, and a log has no edge."""
    grid = Grid(
        title=_printable(f"\n{table.title}"), title_justify="left", title_style="bold", box=box.SIMPLE_HEAD
    )
    grid.show_edge = grid.pad_edge = False
    grid.padding = (0, 0, 0, 1)
    for at, column in enumerate(table.columns):
        grid.add_column(_printable(column), justify="left" if at < table.labels else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(
            *(
                _printable(cell if at < table.labels else cell.replace(", ", ","))
                for at, cell in enumerate(row)
            )
        )
    if not console.is_terminal:
        console.width = 400
    return grid


def _printable(text: str) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else "?" for c in text))
