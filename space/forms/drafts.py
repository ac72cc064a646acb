"""A form as the browser holds it, to and from the request that it makes."""

import os
import re
from pathlib import Path

from pydantic import BaseModel

from space import uploads
from space.forms.field import Form, text
from space.forms.layout import layout_of
from space.forms.settings import settings_of, values_of
from space.forms.words import FORMS
from vbe.errors import BadField, InputError
from vbe.jobs.actions import ACTIONS
from vbe.jobs.queue import request_of
from vbe.jobs.request import Request, unquoted
from vbe.store.runs import MAX_NAME, Visitor

_KEPT = re.compile(r"job/(\d{1,15})/(\w+)")


class Upload(BaseModel):
    place: str  # its name in the visitor's inbox, or job/ID/ARGUMENT where a job has it
    name: str
    size: int


class Draft(BaseModel):
    values: dict[str, list[str]] = {}
    uploads: dict[str, list[Upload]] = {}


def request_from(draft: Draft, form: Form, visitor: Visitor) -> Request:
    action, values = ACTIONS[form.action], draft.values
    files = {key: _files(key, given, visitor) for key, given in draft.uploads.items()}
    paths = {key: text(values, key) for key in action.files}
    for key in files:
        if files[key] and paths.get(key):
            raise BadField(key, "This has both an upload and a path: remove one of them.")
    name = text(values, "name")
    if not name and not action.hosting:
        main = [key for key in action.needs if key in action.files][-1]
        name = _name_of((files.get(main) or [Path(unquoted(paths[main]))])[0])
    options = {key: text(values, key) for key in action.options}
    settings = settings_of(values, layout_of(form).settings)
    return Request(form.action, name, files, paths, options, settings, bool(text(values, "public")))


def draft_from(job_id: int, request: Request) -> Draft:
    """The form as it was when it queued that job."""
    typed = {**request.paths, **request.options, "name": request.name, "public": "yes" * request.public}
    return Draft(
        values=values_of(request.settings, layout_of(FORMS[request.action]).settings)
        | {key: [value] for key, value in typed.items()},
        uploads={
            key: [
                Upload(place=f"job/{job_id}/{key}", name=one.name, size=one.stat().st_size) for one in files
            ]
            for key, files in request.uploads.items()
        },
    )


def _files(key: str, given: list[Upload], visitor: Visitor) -> list[Path]:
    kept: dict[tuple[str, str], Path] = {}
    try:
        for match in filter(None, map(_KEPT.fullmatch, {one.place for one in given})):
            kept |= {
                (match[0], one.name): one for one in request_of(int(match[1]), visitor).uploads[match[2]]
            }
        return [kept.get((one.place, one.name)) or uploads.waiting(one.place, visitor) for one in given]
    except (InputError, KeyError) as error:
        raise BadField(key, uploads.GONE) from error


def _name_of(path: Path) -> str:
    """Without its format's ending, which has a letter first: a folder may be called anon_a0.8."""
    name = re.sub(r"(\.tar)?\.[A-Za-z]\w*$", "", path.name) if not os.path.isdir(path) else path.name  # noqa: PTH112
    return name[:MAX_NAME] or "unnamed"
