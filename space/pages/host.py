"""The host's page: creating and deleting benchmarks, and handing out accounts."""

from collections.abc import Mapping

from markupsafe import Markup

from space.pages.job_form import job_forms
from space.views import Visit, view
from space.visitors import space_id
from vbe.boards.benchmarks import count_entries, delete_benchmark, list_benchmarks
from vbe.jobs.opening import queue_baselines, queue_sample
from vbe.store.accounts import add_account, list_accounts, remove_account
from vbe.store.lineage import fault
from vbe.store.runs import require_host


def build() -> None:
    view("Host", draw, act)
    job_forms("host")


def draw(visit: Visit) -> str:
    require_host(visit.visitor, "see this page")
    return visit.render(
        "host.html",
        benchmarks=[(one, count_entries(one.name)) for one in list_benchmarks()],
        accounts=list_accounts(visit.visitor),
        on_space=bool(space_id()),
        fault=fault(),
    )


def act(visit: Visit, form: Mapping[str, str]) -> str | None:
    name, visitor = form.get("name", "").strip(), visit.visitor
    match form.get("do"):
        case "baselines":
            queue_baselines(name, visitor)
            return "jobs"
        case "sample":
            queue_sample(visitor)
            return "jobs"
        case "delete":
            delete_benchmark(name, visitor, with_entries=True)
        case "add":
            return Markup(visit.render("key.html", name=name, key=add_account(name, visitor)))
        case "remove":
            remove_account(name, visitor)
    return None
