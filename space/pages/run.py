"""One run: its results, its downloads, and what its owner can do with it."""

from collections.abc import Mapping

from space.views import Visit, remembered, view
from vbe.errors import InputError
from vbe.report.html import run_html
from vbe.store import runs as store

DOWNLOADS = {
    "html": ("Report", "this page as one file that opens offline"),
    "csv": ("CSV", "every figure with its interval"),
    "json": ("JSON", "the same, with the settings and models"),
    "latex": ("LaTeX", "the tables, for a paper"),
    "markdown": ("Markdown", "the tables and methods"),
    "figures": ("Plots", "as PDF and PNG"),
    "analysis": ("Analysis", "every table, and each utterance's results"),
    "bundle": ("Bundle", "with embeddings, for vbe runs import"),
}


def build() -> None:
    view("History", draw, act)


def draw(visit: Visit) -> str:
    visitor = visit.visitor
    run = store.get_run(_run_id(visit), visitor)
    downloads = dict(DOWNLOADS)
    if not store.may_take_embeddings(run, visitor):
        del downloads["bundle"]
    results = remembered(
        (run.uid, visitor.host), lambda: run_html(run, store.get_evidence(run.id, visitor, embeddings=False))
    )
    return visit.render(
        "run.html", run=run, results=results, downloads=downloads, may_change=store.may_change(run, visitor)
    )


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
