"""Starting an evaluation. Everyone who is signed in may upload; only the host may name folders and models."""

from space.pages.job_form import job_forms
from space.uploads import limits_of, why_closed
from space.views import Visit, view
from vbe.jobs import queue
from vbe.jobs.uploads import HOST_HOURS, VISITOR_HOURS


def build() -> None:
    view("Submit", draw)
    job_forms("submit")


def draw(visit: Visit) -> str:
    limits, hours = limits_of(visit.visitor), HOST_HOURS if visit.visitor.host else VISITOR_HOURS
    kept = f"{hours} hour{'s' * (hours > 1)}"
    return visit.render("submit.html", closed=why_closed(), limits=limits, a_day=queue.JOBS_A_DAY, kept=kept)
