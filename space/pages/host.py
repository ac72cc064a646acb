"""The host's page: creating and deleting benchmarks, and handing out accounts."""

from collections.abc import Mapping

import gradio as gr
from markupsafe import Markup

from space.pages.forms import Form
from space.pages.job_form import job_form
from space.views import Visit, view
from space.visitors import space_id
from vbe.boards.benchmarks import count_entries, delete_benchmark, list_benchmarks
from vbe.jobs.opening import STANDARD, queue_baselines
from vbe.store.accounts import add_account, list_accounts, remove_account
from vbe.store.lineage import fault
from vbe.store.runs import require_host

_LIMIT = {
    "wer_limit": ("WER limit", "How far an entry's WER may exceed the untouched speech's. Empty is 0.4.")
}
_SHARED = "Anyone can download the pack, so give only speech that you may share."
FORMS = (
    Form(
        STANDARD,
        "LibriSpeech",
        "The standard benchmark: 40 speakers, and 40 others for the attacker to train on. The server "
        "downloads 700 MB, then enters the baselines, which appear one by one over a few hours on two cores.",
        {},
        {
            "url": ("Mirror", "The address of a folder with test-clean.tar.gz and dev-clean.tar.gz."),
            "mirror": ("The mirror's files", "Unchecked ones may differ from those that were published."),
            **_LIMIT,
        },
    ),
    Form(
        "privacy-benchmark",
        "Anonymisation",
        f"Entrants will anonymise your speech. {_SHARED}",
        {
            "original": ("Original speech", "A zip or tar, in any layout that the Submit page takes."),
            "train": ("Training speech", "Other speakers, for the semi-informed attacker."),
        },
        _LIMIT,
    ),
    Form(
        "purification-benchmark",
        "Purification",
        f"Entrants will purify your protected speech. {_SHARED} The clean speech stays on the server.",
        {
            "clean": ("Clean speech", "Before protection. It should not be public."),
            "protected": ("Protected speech", "The same utterances, by the same names."),
            "enrol": ("Enrolment speech", "Other clean speech by the same speakers. Else half is set aside."),
        },
        _LIMIT,
    ),
)


def build() -> None:
    view("Host", draw, act)
    with gr.Column(elem_classes=["form-page", "host-only"]), gr.Tabs():
        for form in FORMS:
            with gr.Tab(form.title):
                job_form(form, {"mirror": ("checked", "unchecked")}, STANDARD if form is FORMS[0] else "")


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
        case "delete":
            delete_benchmark(name, visitor, with_entries=True)
        case "add":
            return Markup(visit.render("key.html", name=name, key=add_account(name, visitor)))
        case "remove":
            remove_account(name, visitor)
    return None
