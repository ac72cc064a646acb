"""The app as a Space runs it. Hugging Face's side of the login is mocked."""

import base64
import hashlib
import json
import os
import re
import shutil
import sysconfig
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from fastapi import HTTPException
from gradio_client import handle_file
from huggingface_hub import RepoCard
from itsdangerous import TimestampSigner
from packaging.requirements import Requirement

from space import uploads
from space.pages import leaderboard, submit
from space.server import is_exposed
from space.views import Visit
from space.visitors import space_id
from tests.made import serving
from tests.space.hub import running_hub
from vbe.jobs import worker
from vbe.jobs.opening import open_bench
from vbe.jobs.queue import list_jobs
from vbe.store.runs import ANYONE, HOST, Visitor

ROOT = Path(__file__).parents[2]
FRONT_MATTER = RepoCard((ROOT / "README.md").read_text(encoding="utf-8")).data
SECRET = "a secret of the Space"


@pytest.fixture
def hub():
    with running_hub() as url:
        yield url


def log_in(app, **answer):
    """Gradio's own login, from its first redirect to its last. `answer` replaces what the hub sends back."""
    asked = app.http().get("/login/huggingface?_target_url=/account")
    back = httpx.URL(httpx.get(asked.headers["location"], trust_env=False).headers["location"])
    return app.http(cookies=dict(asked.cookies)).get(back.copy_merge_params(answer))


def logged_in(name, *, seconds=3600, secret=SECRET):
    """The cookie that Gradio sets when Hugging Face's login returns."""
    login = {"userinfo": {"preferred_username": name}, "expires_at": time.time() + seconds}
    signer = TimestampSigner(hashlib.sha256(f"{secret}-v4".encode()).hexdigest())
    return {"session": signer.sign(base64.b64encode(json.dumps({"oauth_info": login}).encode())).decode()}


def test_the_board_outlives_a_kill_and_a_wiped_disk(start_app, with_benchmark, hub, tmp_path):
    home, bucket = tmp_path / "disk", tmp_path / "bucket"
    bucket.mkdir()
    with_benchmark(home)

    def start(**variables):
        return start_app(
            home,
            command=("-S", str(ROOT / FRONT_MATTER["app_file"])),  # -S hides the installed project
            cwd=tmp_path,
            PYTHONPATH=os.pathsep.join(map(sysconfig.get_path, ("stdlib", "purelib"))),
            SYSTEM="spaces",
            SPACE_ID="Owner/bench",
            GRADIO_SERVER_NAME="127.0.0.1",
            OAUTH_CLIENT_ID="bench",
            OAUTH_CLIENT_SECRET=SECRET,
            OAUTH_SCOPES="openid profile",
            OPENID_PROVIDER_URL=hub,
            HF_ENDPOINT=hub,
            VBE_LIBRISPEECH=hub,
            VBE_SNAPSHOTS=str(bucket),
            **variables,
        )

    with start() as app:
        app.keys = {
            "alice": "hf_alice",
            "stranger": "hf_unknown",
            "an app": "hf_oauth_alice",
            "late": "hf_busy",
        }
        config = app.http().get("/config").json()
        assert "Sign in with Hugging Face" in app.event(app.http(), "account")
        assert not config["analytics_enabled"]
        assert app.http().get("/").headers["content-security-policy"].startswith("default-src 'self' ")
        assert "a host" in app.event(app.http(cookies=logged_in("owner")), "account")
        assert "<b>bob</b>." in app.event(app.http(cookies=dict(log_in(app).cookies)), "account")
        added = app.event(app.http(cookies=logged_in("owner")), "host", form={"do": "add", "name": "owner"})
        app.keys["namesake"] = re.search(r"vbe_[\w-]+", added)[0]
        assert "<b>owner (key)</b>." in app.event(app.http("namesake"), "account")
        assert log_in(app, error="access_denied").headers["location"] == "/account?refused=1"
        assert app.http("late").get("/config").status_code == 503
        for http in (
            app.http("stranger"),
            app.http("an app"),
            app.http(cookies=logged_in("owner", seconds=-1)),
            app.http(cookies=logged_in("owner", secret="a guess")),
        ):
            assert "needs a Hugging Face account" in app.event(http, "account")

        pack = app.http().get("/download/pack/small").content
        (tmp_path / "pack.zip").write_bytes(pack)
        alice, files = app.client("alice"), {"audio": handle_file(tmp_path / "pack.zip")}
        job = alice.predict("entry", "mine", files, {"benchmark": "small"}, public=True, api_name="/submit")
        [run] = app.finished(alice, job)
        assert alice.predict(run, api_name="/run")["refusal"] is None
        board = alice.predict("small", api_name="/board")
        assert [(entry["owner"], entry["run_id"]) for entry in board["entries"]] == [("alice", run)]

    shutil.rmtree(home)
    with start(http_proxy=hub, no_proxy="", GRADIO_ROOT_PATH="/bench") as app:
        assert app.http().get("/config").status_code == 200  # from a proxy that takes the folder off
        app.url += "bench/"
        assert app.http().get("/gradio_api/runs").text == "There is no such page."
        assert app.client().predict("small", api_name="/board") == board
        assert app.http().get("/download/pack/small").content == pack
        assert "Rank histograms" in app.event(app.http(), "run", f"id={run}")


def test_half_a_spaces_environment_is_public_but_has_no_mocked_login(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "owner/bench")
    monkeypatch.delenv("SYSTEM", raising=False)
    assert (space_id(), is_exposed("127.0.0.1")) == (None, True)


def test_a_space_takes_no_upload_that_a_restart_would_lose(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "owner/bench")
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setattr(uploads, "snapshot_folder", lambda: None)
    request = SimpleNamespace(state=SimpleNamespace(visitor=Visitor("alice")), headers={})
    with pytest.raises(HTTPException, match="mount a bucket"):
        uploads.upload(request).send(None)  # up to its first wait
    assert "mount a bucket" in submit.draw(Visit(Visitor("alice"), {}))


def test_a_new_space_without_the_corpus_says_why_it_shows_the_sample(cold_home, tmp_path, monkeypatch):
    def jobs():
        return [(job.action, job.state) for job in list_jobs(HOST)]

    open_bench()
    open_bench()
    assert jobs() == [("librispeech", "queued")]
    assert "being set up" in leaderboard.draw(Visit(ANYONE, {}))
    with serving(tmp_path) as url:
        monkeypatch.setenv("VBE_LIBRISPEECH", url)
        worker.run_next()
    assert jobs() == [("demo", "queued"), ("librispeech", "failed")]
    assert "test-clean.tar.gz could not be downloaded" in leaderboard.draw(Visit(ANYONE, {}))
    open_bench()  # at the next start
    assert jobs()[0] == ("librispeech", "queued")


def test_the_front_matter_fits_the_requirements():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    needed = [Requirement(line) for line in lines if re.match(r"[^#\s]", line)]  # `.`, -e and -r would raise
    [gradio] = [one for one in needed if one.name == "gradio"]
    assert (FRONT_MATTER["sdk"], FRONT_MATTER["hf_oauth"]) == ("gradio", True)
    assert FRONT_MATTER["sdk_version"] in gradio.specifier
    assert FRONT_MATTER["python_version"] == (ROOT / ".python-version").read_text().strip()
