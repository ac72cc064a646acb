"""Files are sent straight to whoever may have them, never through Gradio's cache, which anyone can read."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from space.pages.leaderboard import board_filter
from space.pages.table import chosen_ids
from space.views import Visit, explained
from space.visitors import visitor_of
from vbe.boards.benchmarks import get_benchmark
from vbe.errors import InputError, VbeError
from vbe.report.board import board_csv
from vbe.report.exports import export_run
from vbe.report.study_exports import export_study
from vbe.studies.table import table_runs

PRIVATE = {"cache-control": "private, no-store"}
router = APIRouter(prefix="/download")


@router.get("/run/{run_id}/{file_format}")
def run(run_id: int, file_format: str, request: Request) -> Response:
    with refusals(request):
        return _attachment(*export_run(run_id, file_format, visitor_of(request)))


@router.get("/table/{file_format}")
def table(file_format: str, request: Request) -> Response:
    with refusals(request):
        visit = Visit(visitor_of(request), dict(request.query_params))
        return _attachment(*export_study(table_runs(chosen_ids(visit), visit.visitor), file_format))


@router.get("/pack/{benchmark}")
def pack(benchmark: str, request: Request) -> Response:
    with refusals(request):
        return FileResponse(get_benchmark(benchmark).pack, filename=f"{benchmark}.zip")


@router.get("/board/{benchmark}")
def board(benchmark: str, request: Request) -> Response:
    with refusals(request):
        visit = Visit(visitor_of(request), dict(request.query_params))
        return _attachment(f"{benchmark}.csv", board_csv(benchmark, **board_filter(visit)))


def _attachment(name: str, content: bytes) -> Response:
    headers = PRIVATE | {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


@contextmanager
def refusals(request: Request) -> Iterator[None]:
    try:
        yield
    except VbeError as error:
        status = 404 if isinstance(error, InputError) else 500
        raise HTTPException(status, explained(error, visitor_of(request))) from error
