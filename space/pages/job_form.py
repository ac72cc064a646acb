"""The forms that queue jobs: drawing them, checking what they hold, and starting the job.

They are plain HTML, run by `static/forms.js`. Gradio's own fields take no folder, cannot show a file that
the server already has, and are emptied when a lost connection comes back.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import gradio as gr
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse

from space.forms.drafts import Draft, draft_from, request_from
from space.forms.field import Form
from space.forms.layout import layout_of
from space.forms.wording import opening_flag
from space.forms.words import FORMS, PAGES
from space.uploads import why_closed
from space.views import Visit, explained, script
from space.visitors import visitor_of
from vbe.boards.benchmarks import check_name, list_benchmarks
from vbe.errors import BadField, InputError, VbeError
from vbe.jobs import queue
from vbe.jobs.actions import ACTIONS
from vbe.jobs.check import Findings, check
from vbe.jobs.request import Request as JobRequest
from vbe.jobs.request import admitted
from vbe.store.runs import Visitor, checked_name

router = APIRouter(prefix="/forms")


def job_forms(page: str) -> None:
    """Apart from the page's view, so that no redraw touches what is being typed."""
    gr.HTML(
        f'<div class="forms" data-page="{page}"></div>',
        js_on_load=script("shared.js", "packing.js", "files.js", "forms.js"),
        apply_default_css=False,
        elem_classes="vbe",
    )


@router.get("/{page}")
def draw(page: str, request: Request) -> HTMLResponse:
    visit = Visit(visitor_of(request), dict(request.query_params))
    allowed = visit.visitor.host or (visit.visitor.name and page == "submit")
    if page not in PAGES or not allowed or (page == "submit" and why_closed()):
        return HTMLResponse("")
    benchmarks = [one.name for one in sorted(list_benchmarks(), key=lambda one: (one.synthetic, one.track))]
    asked = visit.text("benchmark")
    drafts = {"entry": Draft(values={"benchmark": [asked]})} if asked in benchmarks else {}
    first, problem, gone = "" if benchmarks else "privacy", "", []
    for job_id in visit.ids("job")[:1]:
        try:
            earlier = queue.request_of(job_id, visit.visitor)
            if earlier.action in FORMS:
                first, drafts[earlier.action] = earlier.action, draft_from(job_id, earlier)
                gone = [key for key, files in earlier.uploads.items() if not files]
        except VbeError as error:
            problem = explained(error, visit.visitor)
    html = visit.render(
        "forms.html",
        groups=PAGES[page],
        layout_of=layout_of,
        hosting=page == "host",
        benchmarks=benchmarks,
        drafts={action: draft.model_dump_json() for action, draft in drafts.items()},
        first=first,
        problem=problem,
        gone=gone,
    )
    return HTMLResponse(html, headers={"cache-control": "no-store"})


@router.post("/{action}/check")
def examine(action: str, draft: Draft, request: Request) -> dict[str, Any]:
    form, visitor, findings = _form(action), visitor_of(request), Findings()
    with _refusals(findings, visitor):
        findings = check(asked := admitted(request_from(draft, form, visitor), visitor), visitor)
        findings.seconds = None if _lacking(asked, form) else findings.seconds
    return _worded(findings, form, visitor)


@router.post("/{action}/start")
def start(action: str, draft: Draft, request: Request) -> dict[str, Any]:
    form, visitor, findings = _form(action), visitor_of(request), Findings()
    with _refusals(findings, visitor):
        asked = admitted(request_from(draft, form, visitor), visitor)
        if keys := _lacking(asked, form):
            raise BadField(
                keys[0], f"This evaluation still needs: {' or '.join(form.shown[key][0] for key in keys)}."
            )
        try:
            check_name(asked.name) if ACTIONS[action].hosting else checked_name(asked.name)
        except InputError as error:
            raise BadField("name", str(error)) from error
        job_id = queue.enqueue(asked, visitor)
        return {"job": job_id} | draft_from(job_id, queue.request_of(job_id, visitor)).model_dump(
            include={"uploads"}
        )
    return _worded(findings, form, visitor)


def _form(action: str) -> Form:
    if action not in FORMS:
        raise HTTPException(404, "There is no such form.")
    return FORMS[action]


def _lacking(asked: JobRequest, form: Form) -> Sequence[str]:
    """The fields of which one must be filled next."""
    return asked.missing[:1] or (() if asked.given & set(form.either) else form.either)


@contextmanager
def _refusals(findings: Findings, visitor: Visitor) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        findings.problems[getattr(error, "field", "")] = str(error)
    except VbeError as error:
        findings.problems[""] = explained(error, visitor)
    except OSError as error:
        findings.problems[""] = f"The server could not use its disk: {error.strerror}."


def _worded(findings: Findings, form: Form, visitor: Visitor) -> dict[str, Any]:
    visit = Visit(visitor, {})
    problems = {
        opening_flag(text) or key: visit.worded(text, form.action) for key, text in findings.problems.items()
    }
    warnings = [visit.worded(text, form.action) for text in findings.warnings]
    return asdict(findings) | {"problems": problems, "warnings": warnings}
