"""Signing in and out: with Hugging Face on a Space, and with a key from the host elsewhere."""

from typing import Annotated

import gradio as gr
from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse

from space.views import Visit, view
from space.visitors import KEY_COOKIE, space_id, visitor_of
from vbe.limits import HOUR
from vbe.store.accounts import key_holder

router = APIRouter()


def build() -> None:
    view("Account", draw)
    if space_id():
        gr.LoginButton(
            visible=False
        )  # it brings the login's routes, but would sign in inside the hub's frame


def draw(visit: Visit) -> str:
    return visit.render("account.html", on_space=bool(space_id()))


def declined(_request: Request, _error: Exception) -> RedirectResponse:
    """Gradio would answer a Hugging Face login that was denied or has expired with a server error."""
    return RedirectResponse("/account?refused=1", 303)


@router.post("/sign-in")
def sign_in(request: Request, key: Annotated[str, Form()] = "", benchmark: str = "") -> RedirectResponse:
    visit = Visit(visitor_of(request), {"benchmark": benchmark})
    if not key_holder(key):
        return RedirectResponse(f"account{visit.link(refused=1)}", 303)
    response = RedirectResponse(f"submit{visit.link()}".rstrip("?"), 303)
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    # With no path, the browser sends the key to this app's folder, and not to others on the same host.
    response.set_cookie(KEY_COOKIE, key.strip(), 30 * 24 * HOUR, path=None, secure=secure, httponly=True)
    return response


@router.post("/sign-out")
def sign_out() -> RedirectResponse:
    response = RedirectResponse("./", 303)
    response.set_cookie(KEY_COOKIE, max_age=0, path=None)
    return response
