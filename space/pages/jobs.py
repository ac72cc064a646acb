"""The visitor's evaluations: waiting, running and ended."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from space.views import Visit, view, whole_numbers
from vbe.errors import NotAllowed
from vbe.jobs.queue import Job, cancel_job, list_jobs
from vbe.report.restoration import purifier_table
from vbe.report.results import main_tables
from vbe.report.sections import Section
from vbe.store.records import Run
from vbe.store.runs import get_run
from vbe.studies.ledger import study_runs


@dataclass(frozen=True)
class Card:
    job: Job
    runs: list[Run]
    figures: Section
    table: list[int]  # the runs of its study, from earlier jobs too


def build() -> None:
    view("Jobs", draw, act)


def draw(visit: Visit) -> str:
    return visit.render("jobs.html", cards=[_card(job, visit) for job in list_jobs(visit.visitor)])


def act(visit: Visit, form: Mapping[str, str]) -> None:
    for job_id in whole_numbers(form.get("cancel", ""))[:1]:
        cancel_job(job_id, visit.visitor)


def _card(job: Job, visit: Visit) -> Card:
    runs = []
    for run_id in job.run_ids:
        with suppress(NotAllowed):  # deleted a moment ago
            runs.append(get_run(run_id, visit.visitor))
    tables = [purifier_table(runs)] if job.action == "purifiers" and runs else main_tables(job.preview)
    studied = job.action == "study" and job.state == "done" and job.name
    table = [run.id for run in study_runs(job.name, job.owner)] if studied else []
    return Card(job, runs, Section("", tables=tables), table)
