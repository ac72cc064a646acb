"""Where Gradio's own habits would get in the way."""

import errno
import os
from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from space import server, uploads
from space.process import forget_gradio_variables, without_proxy
from vbe.store.runs import HOST


def test_gradios_variables_do_not_change_the_app(desktop, monkeypatch):
    assert not desktop.http().get("/config").json()["vibe_mode"]
    monkeypatch.setattr(os, "environ", {"GRADIO_DEBUG": "1", "GRADIO_SERVER_PORT": "1"})
    forget_gradio_variables()
    assert os.environ == {"GRADIO_SERVER_PORT": "1"}


@pytest.mark.parametrize("before", [{}, {"no_proxy": "inside.example"}])
def test_the_worker_gets_the_proxy_settings_back(monkeypatch, before):
    monkeypatch.setattr(os, "environ", dict(before))
    with without_proxy("[::1]"):
        assert os.environ["no_proxy"] == "localhost,::1"
    assert os.environ == before


def test_more_files_are_uploaded_at_once_than_a_process_may_open_by_default(desktop):
    files = [("files", (f"{at}.txt", b"x")) for at in range(300)]
    assert len(desktop.http().post("/gradio_api/upload", files=files).raise_for_status().json()) == 300


def test_a_disk_that_fills_during_an_upload_gets_one_sentence(cold_home, monkeypatch):
    async def fill(_request, batch, *_, **__):
        batch.mkdir(parents=True)
        (batch / "half").write_bytes(b"speech")
        raise OSError(errno.ENOSPC, "No space left on device")

    (cold_home / "inboxes").mkdir(parents=True)
    monkeypatch.setattr(uploads, "upload_fn", fill)
    monkeypatch.setattr(uploads, "visitor_of", lambda _: HOST)
    answer = TestClient(FastAPI(routes=uploads.router.routes)).post(uploads.ROUTE, files={"files": b"x"})
    assert (answer.status_code, "No space left" in answer.text) == (507, True)
    assert not list(cold_home.rglob("half"))


def test_few_sessions_are_kept():
    """Each takes about half a megabyte."""
    given = {}
    server._launch(SimpleNamespace(launch=lambda **own: given.update(own) or "abc"), "localhost", None, True)
    assert given["state_session_capacity"] <= 100


def test_the_key_is_not_sent_to_other_folders_of_the_host(public):
    cookie = public.http().post("/sign-in", data={"key": public.keys["bob"]}).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert "Path=" not in cookie
