"""Who is asking: from a Hugging Face login or token on a Space, and from an account's key elsewhere."""

import os
import time
from functools import lru_cache

import gradio as gr
import huggingface_hub
from fastapi import Request
from huggingface_hub.errors import HfHubHTTPError

from vbe.runs.accounts import key_holder
from vbe.runs.store import ANYONE, Visitor

KEY_HEADER = "x-vbe-key"
KEY_COOKIE = "vbe-key"
TOKEN_SECONDS = 300  # how long the hub's word on a token is taken


def space_id() -> str | None:
    return os.environ.get("SPACE_ID") or None


def visitor_of(request: Request | gr.Request) -> Visitor:
    """As the guard found. Every handler passes this on, because the store would else act as the host."""
    visitor: Visitor = request.state.visitor
    return visitor


def identify(request: Request) -> Visitor:
    """The visitor of a public app."""
    key = request.headers.get(KEY_HEADER)
    if not space_id():
        key = key or request.cookies.get(KEY_COOKIE)
        name = key_holder(key) if key else None
    elif key:
        name = _token_holder(key, int(time.time() // TOKEN_SECONDS))
    else:
        login = request.scope.get("session", {}).get("oauth_info", {})
        name = login["userinfo"]["preferred_username"] if login.get("expires_at", 0) > time.time() else None
    return Visitor(name, host=_is_host(name)) if name else ANYONE


def _is_host(name: str) -> bool:
    named = [one.strip() for one in os.environ.get("VBE_HOSTS", "").split(",")]
    if space := space_id():  # the hub's names ignore case, and accounts' names do not
        return name.lower() in {one.lower() for one in (*named, space.partition("/")[0])}
    return name in named


@lru_cache(maxsize=1024)
def _token_holder(token: str, _period: int) -> str | None:
    try:
        about = huggingface_hub.whoami(token)
    except HfHubHTTPError as error:
        if error.response.status_code == 401:
            return None
        raise
    return about["name"] if about["type"] == "user" else None
