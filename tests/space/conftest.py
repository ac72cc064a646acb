"""Real app processes on loopback, over a small real benchmark, and a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import httpx
import numpy as np
import pytest
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright

import vbe
from vbe.sample import SPEECH
from vbe.store.accounts import add_account
from vbe.store.database import database

ROOT = Path(__file__).parents[2]
PATIENCE = 240  # seconds; only a failing test waits this long
FEW_OPEN_FILES = ("sh", "-c", 'ulimit -Sn 256 && exec "$0" "$@"')  # as on macOS
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class App:
    url: str
    home: Path
    process: subprocess.Popen
    keys: dict = field(default_factory=dict)

    def http(self, user=None, **options):
        headers = {"x-vbe-key": self.keys[user]} if user else {}
        options |= {"timeout": PATIENCE, "trust_env": False, "verify": False}  # no certificates to load
        return httpx.Client(base_url=self.url, headers=headers, **options)

    def client(self, user=None):
        headers = {"x-vbe-key": self.keys[user]} if user else None
        return Client(self.url, headers=headers, token=False, verbose=False, analytics_enabled=False)

    @cached_property
    def pages(self):
        return self.http().get("/config").json()["page"]

    def event(self, http, page, query="", form=None):
        """What a page's view answers, asked over HTTP with no browser."""
        index = self.pages[page]["dependencies"][0]
        body = {"data": [], "fn_index": index, "event_data": {"form": form}, "session_hash": "direct"}
        return http.post(f"/gradio_api/run/predict?{query}", json=body).raise_for_status().json()["data"][0]

    def finished(self, client, job_id):
        for _ in range(PATIENCE * 4):
            if not (job := client.predict(job_id, api_name="/job"))["active"]:
                break
            time.sleep(0.25)
        assert job["state"] == "done", job
        return job["run_ids"]

    def waiting_files(self):
        folders = (self.home / name for name in ("inboxes", "uploads", "scratch", "checks"))
        return [f for folder in folders for f in folder.rglob("*") if f.is_file() and f.stat().st_size]


@pytest.fixture(scope="session")
def start_app(shared_home):
    @contextmanager
    def start(home, *arguments, command=("-m", "space"), cwd=ROOT, port=0, **variables):
        home.mkdir(exist_ok=True)
        for name in {"cache", "models"} - {one.name for one in home.iterdir()}:
            (shared_home / name).mkdir(exist_ok=True)
            (home / name).symlink_to(shared_home / name)
        with socket.create_server(("127.0.0.1", port)) as free:
            port = free.getsockname()[1]
        environment = os.environ | {"VBE_HOME": str(home), "GRADIO_SERVER_PORT": str(port)} | variables
        with subprocess.Popen(
            [*FEW_OPEN_FILES, sys.executable, *command, *arguments],
            cwd=cwd,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                assert any(line.startswith("vbe is at") for line in process.stdout), "the app did not start"
                yield App(f"http://127.0.0.1:{port}/", home, process)
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """Four of the sample's voices, four utterances each."""
    folder = tmp_path_factory.mktemp("speech")
    for speaker in sorted(path for path in SPEECH.iterdir() if path.is_dir())[:4]:
        (folder / speaker.name).mkdir()
        for file in sorted(speaker.glob("*.opus"))[:4]:
            shutil.copy(file, folder / speaker.name)
    shutil.copy(SPEECH / "text", folder)
    return folder


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    rng = np.random.default_rng(0)
    speaker = np.repeat(np.arange(8), 9)
    path = tmp_path_factory.mktemp("vectors") / "vectors.npz"
    np.savez(
        path,
        utterance=[f"u{at}" for at in range(len(speaker))],
        speaker=speaker.astype(str),
        embedding=rng.normal(size=(8, 16))[speaker] + 2 * rng.normal(size=(len(speaker), 16)),
    )
    return path


@pytest.fixture(scope="session")
def with_benchmark(tmp_path_factory, speech):
    """Gives a new home the benchmark `small` and three accounts, and returns their keys."""
    first = tmp_path_factory.mktemp("frozen")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBE_HOME", str(first))
        settings = vbe.Settings(features=["dvector"], whisper="tiny", utility=["wer"])
        vbe.freeze_privacy("small", speech, settings=settings)
        keys = {name: add_account(name) for name in ("alice", "bob", "moderator")}
        store = database()

    def fill(home):
        shutil.copytree(first / "benchmarks", home / "benchmarks")
        store.copy_to(home / "vbe.sqlite")
        return keys

    return fill


@pytest.fixture(scope="package")
def public(tmp_path_factory, start_app, with_benchmark):
    home = tmp_path_factory.mktemp("public")
    keys = with_benchmark(home)
    with start_app(home, "--public", VBE_HOSTS="moderator") as app:
        app.keys = keys
        yield app


@pytest.fixture(scope="package")
def desktop(tmp_path_factory, start_app):
    with start_app(tmp_path_factory.mktemp("desktop"), GRADIO_VIBE_MODE="1") as app:
        yield app


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 250)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture
def page(browser):
    """Fails its test if a script breaks, or if anything is asked of another host."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE * 250)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))
        context.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        yield context.new_page()
    assert not faults
