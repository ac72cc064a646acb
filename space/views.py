"""What the pages share: templates, the header, and a view that is drawn from the page's address.

A view keeps no state. Its search, sort and page number are in the query string, so each has a link.
`static/view.js` changes that string and asks for the view again, without a new page load.
"""

import logging
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import gradio as gr
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from space.forms.wording import in_form_words
from space.visitors import visitor_of
from vbe.errors import InputError, VbeError
from vbe.report.glossary import GLOSSARY
from vbe.report.html import sections_html
from vbe.report.table import number
from vbe.store.runs import Visitor
from vbe.studies.compare import MAX_RUNS

PAGE_SIZE = 25
_TEMPLATES = Environment(
    loader=PackageLoader("space"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.globals |= {"glossary": GLOSSARY, "page_size": PAGE_SIZE, "most_compared": MAX_RUNS}
_TEMPLATES.filters |= {"number": number, "sections": lambda parts: Markup(sections_html(parts))}


@dataclass(frozen=True)
class Visit:
    visitor: Visitor
    query: Mapping[str, str]

    def text(self, key: str) -> str:
        return self.query.get(key, "")

    def ids(self, key: str = "ids") -> list[int]:
        return whole_numbers(self.text(key))

    @property
    def offset(self) -> int:
        """The page number is `p`, because Gradio takes `page` for the name of one of its pages."""
        return (max([1, *self.ids("p")]) - 1) * PAGE_SIZE

    def link(self, **changes: object) -> str:
        """This view with some of its query changed."""
        return "?" + urlencode({key: value for key, value in {**self.query, **changes}.items() if value})

    def worded(self, message: str, action: str = "") -> str:
        return in_form_words(message, self.visitor, action)

    def render(self, template: str, **values: Any) -> str:
        return _TEMPLATES.get_template(template).render(visit=self, visitor=self.visitor, **values)


# Does what a posted form asks. It may return another address to go to, or Markup to show this once.
Act = Callable[[Visit, Mapping[str, str]], str | None]


def view(section: str, draw: Callable[[Visit], str], act: Act | None = None) -> gr.HTML:
    """The header, with `section` marked, and under it whatever `draw` makes."""

    def show(request: gr.Request, event: gr.EventData) -> str:
        visit = Visit(visitor_of(request), dict(request.query_params))
        problem, body, go = "", "", None
        try:
            if act and isinstance(form := getattr(event, "form", None), dict):
                go = act(visit, {key: str(value) for key, value in form.items()})
        except VbeError as error:
            problem = explained(error, visit.visitor)
        notice, go = (go, None) if isinstance(go, Markup) else ("", go)
        try:
            body = "" if go else draw(visit)
        except VbeError as error:
            problem = explained(error, visit.visitor)
        return visit.render(
            "page.html", section=section, problem=problem, notice=notice, body=Markup(body), go=go
        )

    frame = _TEMPLATES.get_template("page.html").render(
        visitor=None, section=section, problem="", notice="", body="", go=None
    )
    html = gr.HTML(
        frame,
        js_on_load=script("shared.js", "view.js", "frame.js"),
        apply_default_css=False,
        elem_classes="vbe",
    )
    html.input(show, outputs=html, trigger_mode="always_last", **DIRECT)
    html.submit(show, outputs=html, **DIRECT)  # apart, so that no redraw takes a form's place
    return html


# Page events are short, so they skip Gradio's queue and its second request.
DIRECT: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}


def script(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "static" / name).read_text(encoding="utf-8") for name in names)


def whole_numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",") if part.strip().isdecimal() and len(part) < 16]


def explained(error: VbeError, visitor: Visitor) -> str:
    """A fault of the server may name its folders, which are not for visitors."""
    if isinstance(error, InputError) or visitor.host:
        return in_form_words(str(error), visitor)
    logging.error("%s", error)
    return "Something went wrong on the server, whose log has the details."


def remembered(key: Hashable, draw: Callable[[], str]) -> Markup:
    """Slow HTML, for a visitor who may see it. Readers who come together share one drawing."""
    lock, kept = _slot(key)
    with lock:
        if not kept:
            kept.append(Markup(draw()))
    return kept[0]


@lru_cache(maxsize=64)
def _slot(_key: Hashable) -> tuple[threading.Lock, list[Markup]]:
    return threading.Lock(), []
