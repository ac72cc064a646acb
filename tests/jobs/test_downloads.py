"""Slow, refused and broken downloads, as a job and the terminal show them."""

from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download, hf_api

import vbe
from tests.made import voices
from tests.slow_hub import NAME, WEIGHTS, slow_hub
from vbe.cli import console
from vbe.errors import ModelUnavailable
from vbe.jobs import queue, worker
from vbe.models.weights import hub_folder
from vbe.progress import Progress, watching
from vbe.store.runs import HOST
from vbe.utility.nisqa import weights as nisqa


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with slow_hub() as server:
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))  # between its tries
        yield server


@pytest.fixture
def submit(cold_home, tmp_path):
    paths = {"anonymised": str(voices(tmp_path / "speech", 3, 3))}

    def submit(features="dvector=owner/model"):
        settings = vbe.Settings(features=features, utility=[])
        return queue.submit("privacy", HOST, name="x", paths=paths, settings=settings)

    return submit


def test_a_stalled_download_shows_its_bytes_and_is_cancelled_without_blocking_the_queue(
    hub, submit, monkeypatch
):
    job, report, seen = submit(), worker.JobProgress.downloading, []

    def cancel_once_stalled(progress, *amounts):
        report(progress, *amounts)
        if "3 of 8 MB" in (now := queue.get_job(job, HOST)).stage:
            seen.append((now.stage, now.fraction))
            queue.cancel_job(job, HOST)

    monkeypatch.setattr(worker.JobProgress, "downloading", cancel_once_stalled)
    worker.run_next()
    assert seen == [("downloading owner/model, once only: 3 of 8 MB", 3 / 8)]
    assert queue.get_job(job, HOST).state == "cancelled"
    hub.released.set()
    assert (hub_folder("owner/model", [NAME]) / NAME).read_bytes() == WEIGHTS


def test_the_terminal_shows_the_bytes(hub, capsys, monkeypatch):
    say = console.say
    monkeypatch.setattr(console, "say", lambda *line: (say(*line), hub.released.set()))
    with console.progress_bars():
        hub_folder("owner/model", [NAME])
    assert " of 8 MB" in capsys.readouterr().err


def test_a_download_that_is_cut_once_resumes(hub):
    cuts = iter([1000])
    hub.rest = lambda rest: rest[: next(cuts, None)]
    hub.released.set()
    assert (hub_folder("owner/model", [NAME]) / NAME).read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("status", "rest", "cause"),
    [
        (403, bytes, "answered 403"),
        (0, lambda _: b"", "the transfer failed"),
        (0, lambda rest: rest[::-1], "damaged"),
    ],
)
def test_a_refused_or_broken_download_fails_its_job_and_keeps_nothing(
    hub, submit, tmp_path, status, rest, cause
):
    hub.status, hub.rest = status, rest
    hub.released.set()
    job = submit()
    worker.run_next()
    assert cause in queue.get_job(job, HOST).error
    assert not [file for file in (tmp_path / "hub").rglob("*") if file.stat().st_size > 10**6]


def test_nisqas_download_is_left_when_its_watcher_says_so(hub, cold_home, tmp_path, monkeypatch):
    class Leaving(Progress):
        def downloading(self, name, done, total):
            if done:
                raise KeyboardInterrupt

    monkeypatch.setattr(nisqa, "URL", f"{hub.url}/{NAME}")
    monkeypatch.setattr(nisqa, "_MOST_BYTES", len(WEIGHTS))
    monkeypatch.setattr(nisqa, "_published_copy", lambda: None)
    monkeypatch.delenv("VBE_NISQA", raising=False)
    with pytest.raises(KeyboardInterrupt), watching(Leaving()):
        nisqa.find_weights(None)
    hub.rest = lambda _: b""
    hub.released.set()
    with pytest.raises(ModelUnavailable, match="could not be downloaded"):
        nisqa.find_weights(None)
    assert not (cold_home / "models" / "nisqa.tar").exists()
