"""A form that queues a job, built from its words and its action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from space.pages.forms import CHOICES, ENTRY, Field, Form
from space.pages.settings import settings_fields, settings_of
from space.uploads import claim
from space.views import DIRECT, Visit, explained
from space.visitors import visitor_of
from vbe.boards.benchmarks import check_name
from vbe.errors import InputError, VbeError
from vbe.jobs import queue
from vbe.jobs.actions import ACTIONS
from vbe.store.runs import MAX_NAME


@dataclass
class Inputs:
    """A form's components, by the argument of `queue.submit` that they fill."""

    uploads: dict[str, Component] = field(default_factory=dict)
    paths: dict[str, Component] = field(default_factory=dict)
    options: dict[str, Component] = field(default_factory=dict)
    settings: dict[str, Component] = field(default_factory=dict)
    about: dict[str, Component] = field(default_factory=dict)


def job_form(form: Form, choices: Mapping[str, Sequence[str]] = CHOICES, name: str = "") -> Inputs:
    inputs, action = Inputs(), ACTIONS[form.action]
    gr.Markdown(form.about)
    _fields(form, form.shown, choices, inputs)
    hint = "Lower-case letters, digits and dashes" if action.hosting else "By default, the file's name"
    inputs.about["name"] = gr.Textbox(name, label="Name", placeholder=hint, max_lines=1)
    if not action.hosting:
        inputs.about["public"] = gr.Checkbox(
            form is ENTRY,
            label="Publish it on the board" if form is ENTRY else "Publish the results",
            info="Others then see the figures, speaker ids and transcripts, but no audio or embeddings.",
        )
    if form.folded or action.settings != ():
        with gr.Accordion("More options", open=False):
            _fields(form, form.folded, choices, inputs)
            if action.settings != ():
                inputs.settings = settings_fields(takes_audio=form.takes_audio)
    button = gr.Button(
        "Create the benchmark" if action.hosting else "Evaluate", variant="primary", elem_classes="start"
    )
    outcome = gr.HTML(apply_default_css=False, elem_classes="vbe", js_on_load=None)

    def start(request: gr.Request, given: dict[Component, Any]) -> str:
        visit = Visit(visitor_of(request), {})
        values = {
            kind: {key: given[component] for key, component in own.items() if given[component] is not None}
            for kind, own in vars(inputs).items()
        }
        try:
            _submit(form, visit, **values)
        except VbeError as error:
            return visit.render("submitted.html", problem=explained(error, visit.visitor))
        return visit.render("submitted.html", problem="")

    components = {component for own in vars(inputs).values() for component in own.values()}
    button.click(start, components, outcome, **DIRECT).then(
        None, outcome, js="(html) => { if (html.includes('href=\"jobs\"')) location.assign('jobs') }"
    )
    return inputs


def _fields(
    form: Form, fields: Mapping[str, Field], choices: Mapping[str, Sequence[str]], inputs: Inputs
) -> None:
    action = ACTIONS[form.action]
    with gr.Row():
        for key, (label, info) in fields.items():
            with gr.Column(min_width=270):
                if key in action.files:
                    with gr.Group(elem_id=f"{form.action}-{key}"):
                        optional = "" if key in action.needs else " (optional)"
                        gr.Markdown(f"**{label}**{optional}\n\n{info}", elem_classes="field-title")
                        inputs.uploads[key] = gr.File(
                            label=label, show_label=False, file_count="multiple", elem_classes="drop"
                        )
                        inputs.paths[key] = gr.Textbox(
                            label=f"Path of: {label}",
                            show_label=False,
                            placeholder="or a folder's or file's path",
                            max_lines=1,
                            elem_classes="host-only",
                        )
                elif key in choices:
                    inputs.options[key] = gr.Radio(
                        choices[key], value=choices[key][0], label=label, info=info
                    )
                elif key == "benchmark":
                    inputs.options[key] = gr.Dropdown(label=label, allow_custom_value=True)
                else:
                    inputs.options[key] = gr.Textbox(label=label, info=info, max_lines=1)


def _submit(
    form: Form,
    visit: Visit,
    uploads: Mapping[str, list[str]],
    paths: Mapping[str, str],
    options: Mapping[str, str],
    settings: Mapping[str, Any],
    about: Mapping[str, Any],
) -> None:
    action = ACTIONS[form.action]
    filled = {key for values in (uploads, paths, options) for key, value in values.items() if value}
    for key in action.needs:
        if key not in filled:
            raise InputError(f"This evaluation still needs: {form.shown[key][0]}.")
    name = about.get("name", "").strip()
    if action.hosting:
        check_name(name)
    elif not name:
        main = [key for key in action.needs if key in action.files][-1]
        name = Path((uploads.get(main) or [paths[main]])[0]).stem[:MAX_NAME] or "unnamed"
    queue.submit(
        form.action,
        visit.visitor,
        name=name,
        uploads={key: claim(files, visit.visitor) for key, files in uploads.items()},
        paths=paths,
        options=options,
        settings=settings_of(settings),
        public=bool(about.get("public")),
    )
