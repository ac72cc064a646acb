"""Every request passes here first. It closes what Gradio leaves open, and finds out who is asking."""

import ipaddress
import json
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import PlainTextResponse
from huggingface_hub import constants
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from space import uploads
from space.visitors import identify, space_id
from vbe.store.runs import ANYONE, HOST, Visitor

_STATIC = r"/(assets|static|svelte)/.+|/(theme\.css|favicon\.ico|manifest\.json|robots\.txt)"
# Gradio's file cache, proxy, run history, monitoring, recorder and whatever it adds later are not listed.
_OPEN = (
    r"/config/?|/login/(huggingface|callback)|/logout|/sign-(in|out)|/(download|forms)/.+|/gradio_api/"
    r"(info/?|app_id/?|startup-events|upload|upload_progress|queue/(join|data)|cancel|reset/?|(run|call|heartbeat)/.+)"
)
_PROXY_HEADERS = re.compile(r"forwarded|via|x-forwarded-.+|x-real-ip|cf-connecting-ip")
_EVENT_BYTES = 10_000_000  # enough to name the most files that may be uploaded


class Guard:
    def __init__(self, app: ASGIApp, public: bool, pages: Sequence[str]) -> None:
        self.app, self.public = app, public
        self.open = re.compile(f"/({'|'.join(pages)})?/?|{_STATIC}|{_OPEN}")
        framers = f"'self' https://huggingface.co {constants.ENDPOINT}" if space_id() else "'self'"
        # On a Space, Gradio's page would else ask Google for fonts and the hub for a header.
        self.policy = (
            f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors {framers}"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = self.policy
                headers["x-content-type-options"] = "nosniff"
            await send(message)

        request = Request(scope, receive)
        try:
            if not self.open.fullmatch(path := _path(request)):
                raise HTTPException(404, "There is no such page.")
            visitor = request.state.visitor = await self._visitor(request)
            if request.method not in ("GET", "HEAD") and path != uploads.ROUTE:
                receive = _replaying(await _checked_body(request, visitor), receive)
        except HTTPException as refusal:
            return await PlainTextResponse(refusal.detail, refusal.status_code)(scope, receive, send)
        await self.app(scope, receive, send_with_policy)

    async def _visitor(self, request: Request) -> Visitor:
        foreign = _is_cross_site(request)
        if self.public and request.method == "GET" and (foreign or re.fullmatch(_STATIC, _path(request))):
            return ANYONE
        if foreign:
            raise HTTPException(403, "Other websites may not use this app on your behalf.")
        if self.public:
            return await run_in_threadpool(identify, request)
        if not _is_direct(request):
            raise HTTPException(403, "This app serves its own computer only: share it with --public.")
        return HOST


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _path(request: Request) -> str:
    """As the router sees it: without GRADIO_ROOT_PATH, which a proxy may or may not have taken off."""
    root = re.escape(request.scope.get("root_path", ""))
    return re.sub(f"^{root}(?=/|$)", "", request.scope["path"]) or "/"


def _is_direct(request: Request) -> bool:
    """False for a proxy or a tunnel, and for a website whose name was pointed at loopback."""
    return (
        is_loopback(re.sub(r":\d+$", "", request.headers.get("host", "")))
        and not any(map(_PROXY_HEADERS.fullmatch, request.headers))
        and request.scope["http_version"] != "1.0"  # what a bare nginx proxy may speak
        and request.headers.get("origin") in (None, f"http://{request.headers['host']}")
    )


def _is_cross_site(request: Request) -> bool:
    """Whether another site sent this, other than by a link that the visitor followed."""
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-mode") == "navigate":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


async def _checked_body(request: Request, visitor: Visitor) -> bytes:
    """Gradio would fetch any URL or cached file that an event names, before a handler could refuse."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _EVENT_BYTES:
            raise HTTPException(413, "This request is too large.")
    if not _path(request).startswith("/gradio_api/"):
        return bytes(body)
    try:
        return json.dumps(json.loads(body, object_hook=lambda item: uploads.located(item, visitor))).encode()
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, "This request is not JSON.") from error


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
