"""Importing runs that another installation exported as bundles."""

import gradio as gr

from space.uploads import claim
from space.views import DIRECT, Visit, explained, view
from space.visitors import visitor_of
from vbe.errors import VbeError
from vbe.store.bundles import import_run


def build() -> None:
    view("History", lambda visit: visit.render("bundle.html"))
    with gr.Column(elem_classes=["form-page", "host-only"]):
        with gr.Group(elem_id="bundles"):
            files = gr.File(label="Bundles", show_label=False, file_count="multiple", elem_classes="drop")
        outcome = gr.HTML(apply_default_css=False, elem_classes="vbe", js_on_load=None)
    files.upload(take, files, [files, outcome], **DIRECT)


def take(request: gr.Request, uploads: list[str]) -> tuple[None, str]:
    """A bundle that is refused does not stop the others."""
    visit, runs, problems = Visit(visitor_of(request), {}), [], []
    for upload in uploads or ():
        try:
            [file] = claim([upload], visit.visitor)
            try:
                runs.append(import_run(file, visit.visitor))
            finally:
                file.unlink()  # it holds voiceprints
        except VbeError as error:
            problems.append(explained(error, visit.visitor))
    return None, visit.render("imported.html", runs=runs, problems=problems)
