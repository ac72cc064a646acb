"""What a job is asked to do, and whether its visitor may ask for that."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vbe.boards.benchmarks import get_benchmark
from vbe.errors import BadField, InputError, NotAllowed
from vbe.features.registry import CUES
from vbe.jobs.actions import ACTIONS
from vbe.limits import PUBLIC
from vbe.settings import DEFAULTS, Settings
from vbe.store.runs import HOST, Visitor

REQUEST_CHARACTERS = 10_000  # of options and settings, which every snapshot copies
# Any other setting may name code, a path, a model or a device, so a new one is the host's until it is listed.
OPEN_SETTINGS = ("features", "utility", "seed", "references", "language", "utility_subset")


@dataclass(frozen=True)
class Request:
    """`uploads`, `paths` and `options` are keyed by the action's arguments. Empty ones count as not given."""

    action: str
    name: str = ""
    uploads: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    paths: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    settings: Settings = DEFAULTS
    public: bool = False

    @property
    def given(self) -> set[str]:
        return {*self.uploads, *self.paths, *self.options}

    @property
    def missing(self) -> list[str]:
        return [key for key in ACTIONS[self.action].needs if key not in self.given]


def admitted(request: Request, visitor: Visitor) -> Request:
    """The request tidied, if the visitor may make it. It may still lack an input."""
    request = replace(
        request,
        uploads={key: files for key, files in request.uploads.items() if files},
        paths={key: _absolute(path) for key, path in request.paths.items() if unquoted(path)},
        options={key: value.strip() for key, value in request.options.items() if value.strip()},
    )
    if (
        request.settings.runs_code and visitor != HOST
    ):  # not even a host's key or token may run code from afar
        raise NotAllowed("A public app runs nobody's code: use your own models on your own computer.")
    if not visitor.host:
        _check_visitor(request, visitor)
    _check_arguments(request)
    return request


def unquoted(path: str) -> str:
    """File managers and shells put quotes around a path that is copied."""
    path = path.strip()
    return path[1:-1] if len(path) > 1 and path[0] == path[-1] in "\"'" else path


def _absolute(path: str) -> str:
    return str(Path(os.path.expanduser(unquoted(path))).absolute())  # noqa: PTH111 - Path's raises on ~nobody


def _check_visitor(request: Request, visitor: Visitor) -> None:
    settings = request.settings
    if not visitor.name:
        raise NotAllowed("Sign in to submit.")
    if request.action in ACTIONS and ACTIONS[request.action].hosting:
        raise NotAllowed("Only the host can create a benchmark, or enter its baselines.")
    if settings.speakers:  # a pattern can be written to take for ever
        raise NotAllowed(
            "Only the host can give a speaker pattern: use a folder for each speaker, or a manifest."
        )
    changed = {key for key, value in vars(settings).items() if value not in (getattr(DEFAULTS, key), "")}
    if request.paths or changed - set(OPEN_SETTINGS) or set(settings.feature_specs) - set(CUES):
        raise NotAllowed("Only the host can name the server's folders, models or devices: upload your files.")
    if len(repr((request.options, settings))) > REQUEST_CHARACTERS:
        raise InputError(
            f"A submission's options and settings may hold {REQUEST_CHARACTERS} characters at most."
        )
    files = [file for group in request.uploads.values() for file in group]
    if len(files) > PUBLIC.files or sum(file.stat().st_size for file in files) > PUBLIC.upload_bytes:
        raise InputError(
            f"A submission may hold {PUBLIC.upload_bytes / 1e9:g} GB in {PUBLIC.files} files at most."
        )


def _check_arguments(request: Request) -> None:
    if request.action not in ACTIONS:
        raise InputError(f"There is no job called {request.action!r}: use {', '.join(ACTIONS)}.")
    wanted = ACTIONS[request.action]
    if extra := ({*request.uploads, *request.paths} - {*wanted.files}) | (
        {*request.options} - {*wanted.options}
    ):
        raise InputError(f"This evaluation takes no {min(extra)}.")
    for key, path in request.paths.items():
        if key in request.uploads:
            raise BadField(key, f"'{key}' was given both as an upload and as a path: keep one.")
        if not os.path.exists(path):  # noqa: PTH110 - Path's raises on a name that is too long
            raise BadField(key, f"There is no file or folder at {path}: check the path.")
    for key, files in request.uploads.items():
        if len({file.name for file in files}) < len(files):
            raise BadField(
                key, "Some uploaded files share a name: upload them as one zip, which keeps their folders."
            )
    if "benchmark" in request.options:
        get_benchmark(request.options["benchmark"])
