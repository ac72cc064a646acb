"""A run's excerpts as sound and pictures. The address names an excerpt, never a file."""

import re

from fastapi import APIRouter, Request, Response

from space.downloads import PRIVATE, refusals
from space.visitors import visitor_of
from vbe.report.spectrogram import spectrogram
from vbe.store.listening import get_wave
from vbe.tracks.excerpts import encoded

router = APIRouter(prefix="/download/clip/{run_id}/{excerpt}/{version}")


@router.get("")
def sound(run_id: int, excerpt: int, version: str, request: Request) -> Response:
    with refusals(request):
        content = encoded(get_wave(run_id, excerpt, version, visitor_of(request)), "WAV")
    # Browsers seek only where ranges are served, and Safari plays nothing without them.
    headers = PRIVATE | {"accept-ranges": "bytes"}
    asked = re.fullmatch(r"bytes=([0-9]{1,15})-([0-9]{0,15})", request.headers.get("range", ""))
    if not asked or not (span := range(len(content))[int(asked[1]) : int(asked[2] or len(content)) + 1]):
        return Response(content, 200, headers, "audio/wav")
    headers["content-range"] = f"bytes {span[0]}-{span[-1]}/{len(content)}"
    return Response(content[span.start : span.stop], 206, headers, "audio/wav")


@router.get("/spectrogram")
def picture(run_id: int, excerpt: int, version: str, request: Request) -> Response:
    with refusals(request):
        return Response(
            spectrogram(get_wave(run_id, excerpt, version, visitor_of(request))), 200, PRIVATE, "image/png"
        )
