"""The endpoints for `gradio_client`. Their docstrings appear in its `view_api()`."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from functools import wraps
from typing import Annotated, Any

import gradio as gr
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, validate_call

from space.uploads import claim
from space.views import PAGE_SIZE, explained
from space.visitors import visitor_of
from vbe.boards.benchmarks import list_benchmarks
from vbe.boards.ranking import get_board
from vbe.errors import VbeError
from vbe.jobs import queue
from vbe.settings import Settings
from vbe.store import runs as store

Json = dict[str, Any]
_PAGE = TypeAdapter[int](Annotated[int, Field(ge=1, le=10**6)])
_FILES = TypeAdapter[dict[str, Any]](dict[str, gr.FileData | list[gr.FileData]])


def submit(
    request: gr.Request,
    action: str,
    name: str,
    files: Json | None = None,
    options: Json | None = None,
    settings: Json | None = None,
    public: bool = False,
) -> int:
    """Queue an evaluation, and return the job's id. `files` maps each input to one or more `handle_file`s."""
    visitor = visitor_of(request)
    uploads = {
        key: claim((one.path for one in (given if isinstance(given, list) else [given])), visitor)
        for key, given in _FILES.validate_python(files or {}).items()
    }
    return queue.submit(
        action,
        visitor,
        name=name,
        uploads=uploads,
        options={key: str(value) for key, value in (options or {}).items()},
        settings=TypeAdapter(Settings).validate_python(settings or {}, extra="forbid"),
        public=public,
    )


def job(request: gr.Request, job_id: int) -> Json:
    """One of your jobs: its state, its progress, and when it is done, its `run_ids`."""
    found = queue.get_job(job_id, visitor_of(request))
    times = {
        key: at.isoformat(timespec="seconds") for key, at in vars(found).items() if isinstance(at, datetime)
    }
    return asdict(found) | times | {"active": found.active}


def cancel(request: gr.Request, job_id: int) -> None:
    """Stop one of your jobs."""
    queue.cancel_job(job_id, visitor_of(request))


def run(request: gr.Request, run_id: int) -> Json:
    """A run that is yours or published, with all its figures."""
    return store.get_run(run_id, visitor_of(request)).as_json()


def history(request: gr.Request, search: str = "", track: str = "", page: int = 1) -> Json:
    """A page of the runs that are yours or published, newest first."""
    found, total = store.list_runs(visitor_of(request), search=search, track=track, **_paging(page))
    return {"total": total, "runs": [one.as_json() for one in found]}


def benchmarks() -> list[Json]:
    """The benchmarks that can be entered."""
    return [benchmark.as_json() for benchmark in list_benchmarks()]


def board(benchmark: str, search: str = "", sort: str = "rank", page: int = 1) -> Json:
    """A page of a benchmark's ranking."""
    return get_board(benchmark, search=search, sort=sort, **_paging(page)).as_json()


def build() -> None:
    for endpoint in (submit, job, cancel, run, history, benchmarks, board):
        gr.api(_checked(endpoint), api_name=endpoint.__name__)


def _paging(page: int) -> Json:
    return {"limit": PAGE_SIZE, "offset": (_PAGE.validate_python(page) - 1) * PAGE_SIZE}


def _checked(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """Gradio checks no argument's type here, and would hide the reason for a refusal."""
    typed = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(endpoint)

    @wraps(endpoint)
    def call(*arguments: Any) -> Any:
        try:
            return typed(*arguments)
        except VbeError as error:
            raise gr.Error(explained(error, store.ANYONE), print_exception=False) from error
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise gr.Error(f"{fault['msg']} (argument {where}).", print_exception=False) from error

    return call
