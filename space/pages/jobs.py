"""The visitor's evaluations: running, waiting and ended."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from space.forms.words import FORMS
from space.views import PAGE_SIZE, Visit, view, whole_numbers
from vbe.errors import NotAllowed
from vbe.jobs import queue
from vbe.jobs.actions import ACTIONS
from vbe.jobs.opening import under_way
from vbe.jobs.queue import Job
from vbe.report.restoration import purifier_table
from vbe.report.results import main_tables
from vbe.report.sections import Section
from vbe.store.records import Run
from vbe.store.runs import get_run
from vbe.studies.ledger import study_run_ids


@dataclass(frozen=True)
class Card:
    job: Job
    runs: list[Run]
    figures: Section
    table: list[int]  # the runs of its study, from earlier jobs too
    warnings: list[str]
    form: str  # the page that has its form, if any does


def build() -> None:
    view("Jobs", draw, act)


def draw(visit: Visit) -> str:
    cards = [_card(job, visit) for job in queue.list_jobs(visit.visitor, PAGE_SIZE, visit.offset)]
    return visit.render("jobs.html", cards=cards, total=queue.count_jobs(visit.visitor))


def act(visit: Visit, form: Mapping[str, str]) -> None:
    for job_id in whole_numbers(form.get("cancel", ""))[:1]:
        queue.cancel_job(job_id, visit.visitor)
    for job_id in whole_numbers(form.get("discard", ""))[:1]:
        queue.delete_uploads(job_id, visit.visitor)
    for job_id in whole_numbers(form.get("again", ""))[:1]:
        request = queue.request_of(job_id, visit.visitor)
        if not under_way(request.action, request.name):
            queue.enqueue(request, visit.visitor)


def _card(job: Job, visit: Visit) -> Card:
    study = job.action == "study"  # it may have hundreds of runs, which its table shows
    runs = []
    for run_id in () if study else job.run_ids:
        with suppress(NotAllowed):  # deleted a moment ago
            runs.append(get_run(run_id, visit.visitor))
    tables = [purifier_table(runs)] if job.action == "purifiers" and runs else main_tables(job.preview)
    table = (
        study_run_ids(job.name, job.owner) if study and job.run_ids and job.name and not job.active else []
    )
    if job.action == "voiceprivacy" and len(runs) > 1:  # their table is the challenge's summary
        table = [run.id for run in runs]
    noted = [note.removeprefix("Warning: ") for note in job.notes if note.startswith("Warning: ")]
    warnings = [warning for run in runs for warning in run.warnings] if runs else noted
    form = "" if job.action not in FORMS else "host" if ACTIONS[job.action].hosting else "submit"
    return Card(job, runs, Section("", tables=tables), table, list(dict.fromkeys(warnings)), form)
