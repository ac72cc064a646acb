"""Who is asking: from an account's key, or on a Space from a Hugging Face login or token."""

import logging
import os
import time
from functools import lru_cache

import gradio as gr
import huggingface_hub
from fastapi import HTTPException, Request
from huggingface_hub.errors import HfHubHTTPError

from vbe.store.accounts import KEY_PREFIX, key_holder
from vbe.store.runs import ANYONE, Visitor

KEY_HEADER = "x-vbe-key"
KEY_COOKIE = "vbe-key"
TOKEN_SECONDS = 300  # how long the hub's word on a token is taken


def space_id() -> str | None:
    """By Gradio's own test. Where that fails, its login signs everyone in as the owner of HF_TOKEN."""
    return os.environ.get("SPACE_ID") if os.environ.get("SYSTEM") == "spaces" else None


def visitor_of(request: Request | gr.Request) -> Visitor:
    """As the guard found. Every handler passes this on, because the store would else act as the host."""
    visitor: Visitor = request.state.visitor
    return visitor


def identify(request: Request) -> Visitor:
    """The visitor of a public app."""
    key = request.headers.get(KEY_HEADER)
    given = key or request.cookies.get(KEY_COOKIE)
    name = key_holder(given) if given else None
    if name or not space_id() or (key or "").startswith(KEY_PREFIX):
        # On a Space, the hub's user of that name is someone else.
        name = f"{name} (key)" if name and space_id() else name
    elif key:
        try:
            name = _token_holder(key, int(time.time() // TOKEN_SECONDS))
        except Exception as error:  # the hub client's own errors, and those of whichever HTTP library it uses
            logging.error("A token could not be checked: %s", type(error).__name__)
            raise HTTPException(503, "Hugging Face cannot check your token now: try again later.") from error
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
    # A token that a login gave to some other app has no such entry, and must not let that app act here.
    own = about["type"] == "user" and about.get("auth", {}).get("accessToken")
    return about["name"] if own else None
