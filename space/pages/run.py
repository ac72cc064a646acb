"""One run: its results, its downloads, and what its owner can do with it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from space.refusals import leading_back
from space.views import Visit, remembered, view
from vbe.errors import InputError
from vbe.report.exports import formats_of
from vbe.report.html import folds_html, opening_html
from vbe.report.listening import listening
from vbe.report.terms import with_meanings
from vbe.store import runs as store
from vbe.store.listening import may_listen
from vbe.store.records import Run
from vbe.tracks.evidence import Evidence

DOWNLOADS = {
    "html": ("Report", "this page as one file that opens offline"),
    "csv": ("CSV", "every figure with its interval"),
    "json": ("JSON", "the same, with the settings and models"),
    "latex": ("LaTeX", "the tables, for a paper"),
    "markdown": ("Markdown", "the tables and methods"),
    "figures": ("Plots", "as PDF and PNG"),
    "analysis": ("Analysis", "every table, and each utterance's results"),
    "bundle": ("Bundle", "with embeddings, to import elsewhere"),
}


def build() -> None:
    view("History", leading_back("Run", draw), act)


def draw(visit: Visit) -> str:
    visitor = visit.visitor
    run = store.get_run(_run_id(visit), visitor)
    unavailable = {name: visit.worded(why) for name, why in run.unavailable.items()}
    run = replace(run, warnings=[*map(visit.worded, run.warnings)], unavailable=unavailable)
    formats = formats_of(run, visitor)
    opening, folds = (
        remembered((run.uid, visitor.host, part), partial(_drawn, part, run, visitor))
        for part in (opening_html, folds_html)
    )
    return with_meanings(
        visit.render(
            "run.html",
            run=run,
            opening=opening,
            folds=folds,
            excerpts=listening(run.id, visitor) if run.source == "audio" and may_listen(visitor) else None,
            downloads={name: about for name, about in DOWNLOADS.items() if name in formats},
            may_change=store.may_change(run, visitor),
        )
    )


def _drawn(part: Callable[[Run, Evidence], str], run: Run, visitor: store.Visitor) -> str:
    return part(run, store.get_evidence(run.id, visitor, embeddings=False))


def act(visit: Visit, form: Mapping[str, str]) -> str | None:
    run_id, visitor = _run_id(visit), visit.visitor
    match form.get("do"):
        case "rename":
            store.rename_run(run_id, form.get("name", ""), visitor)
        case "publish" | "unpublish":
            store.publish_run(run_id, form["do"] == "publish", visitor)
        case "hide" | "unhide":
            store.hide_run(run_id, form["do"] == "hide", visitor)
        case "delete":
            store.delete_run(run_id, visitor)
            return "history"
    return None


def _run_id(visit: Visit) -> int:
    if not (ids := visit.ids("id")):
        raise InputError("This link names no run: choose one in the history.")
    return ids[0]
