"""Starting an evaluation. Everyone who is signed in may upload; only the host may name folders and models."""

from typing import Any

import gradio as gr

from space.pages.forms import ENTRY, GROUPS
from space.pages.job_form import job_form
from space.uploads import limits_of, why_closed
from space.views import DIRECT, Visit, view
from vbe.boards.benchmarks import list_benchmarks
from vbe.jobs import queue


def build() -> None:
    header = view("Submit", draw)
    with gr.Column(elem_classes="form-page"), gr.Tabs() as tabs:
        with gr.Tab(ENTRY.title):
            benchmark = job_form(ENTRY).options["benchmark"]
        for title, forms in GROUPS.items():
            with gr.Tab(title, id=title), gr.Tabs():
                for form in forms:
                    with gr.Tab(form.title):
                        job_form(form)

    def offer_benchmarks(request: gr.Request) -> tuple[Any, Any]:
        names = [one.name for one in sorted(list_benchmarks(), key=lambda one: (one.synthetic, one.track))]
        asked = request.query_params.get("benchmark")
        only = names[0] if len(names) == 1 else None  # among several, a guess could be another pack's
        chosen = gr.update(choices=names, value=asked if asked in names else only)
        return chosen, gr.skip() if names else gr.update(selected=next(iter(GROUPS)))

    header.input(offer_benchmarks, outputs=[benchmark, tabs], **DIRECT)


def draw(visit: Visit) -> str:
    limits = limits_of(visit.visitor)
    return visit.render("submit.html", closed=why_closed(), limits=limits, a_day=queue.JOBS_A_DAY)
