import shutil
from pathlib import Path

import pytest

import vbe
from tests.made import voices
from vbe.cache import Cache
from vbe.jobs import queue, worker
from vbe.store.runs import Visitor

ANN = Visitor("ann")
QUICK = vbe.Settings(features=["f0"], utility=[])


@pytest.fixture
def speech(tmp_path):
    return voices(tmp_path / "speech", 6, 4)


@pytest.fixture
def submit(cold_home, speech, tmp_path):
    def submit(baselines, **more):
        original = Path(shutil.make_archive(tmp_path / "original", "zip", speech))
        uploads, options = {"original": [original], **more}, {"baselines": baselines}
        return queue.submit("study", ANN, name="paper", uploads=uploads, options=options, settings=QUICK)

    return submit


@pytest.mark.parametrize(
    ("baselines", "cause"),
    [
        ("{speech}", "no anonymiser called"),
        ("mine=numpy:flip", "no anonymiser called"),
        ("pitch@semitones=40", "out of range"),
        ("pitch@semitones=1,2,3,4,5,6 pitch@semitones=-1,-2,-3,-4,-5", "10 systems at a time"),
        ("", "at least one system"),
    ],
)
def test_a_visitor_names_baselines_and_nothing_else(submit, speech, baselines, cause):
    job = submit(baselines.format(speech=speech))
    worker.run_next()
    assert cause in queue.get_job(job, ANN).error


def test_loose_audio_is_not_taken_for_systems(submit, speech, tmp_path):
    job = submit("", systems=[Path(shutil.copy(next(speech.rglob("*.opus")), tmp_path))])
    worker.run_next()
    assert "one zip, tar or subfolder for each system" in queue.get_job(job, ANN).error


def test_an_interrupted_study_is_finished_and_leaves_no_speech(submit, monkeypatch):
    def die_once(_, message):
        if message == "Evaluating pitch.":
            monkeypatch.setattr(worker.JobProgress, "note", lambda *_: None)
            raise SystemExit

    job = submit("Pitch")
    monkeypatch.setattr(worker.JobProgress, "note", die_once)
    with pytest.raises(SystemExit):
        worker.run_next()
    assert len(queue.get_job(job, ANN).run_ids) == 1
    worker.run_next()
    done = queue.get_job(job, ANN)
    assert (done.state, sorted(vbe.get_run(one).name for one in done.run_ids)) == (
        "done",
        ["Original", "pitch"],
    )
    assert not list(Cache("systems").folder.glob("*"))
