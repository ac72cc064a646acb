"""A benchmark that the first release froze, with its entries. Its pack is the sample's, so is made anew."""

import shutil
from pathlib import Path

import pytest

import vbe
from tests.made import voices, waves_of, written
from vbe.store.runs import ANYONE


@pytest.fixture
def old(home, tmp_path):
    shutil.copy(Path(__file__).parent / "boards/format-1.sqlite", home / "vbe.sqlite")
    settings = vbe.Settings(features="f0", utility="wer", whisper="tiny")
    made = vbe.freeze_privacy("again", voices(tmp_path / "speech", 4, 4), settings=settings)
    shutil.copytree(made.folder, vbe.get_benchmark("old").folder)
    return tmp_path / "speech"


def shown():
    return {entry.name: entry for entry in vbe.get_board("old").entries}


def test_it_opens_with_every_entry_and_takes_new_ones(old, tmp_path):
    before, runs = shown(), [vbe.get_run(run.id) for run in vbe.list_runs()[0]]
    assert {name for name, entry in before.items() if entry.rank} == {"mcadams", "some noise", "long hum"}
    assert before["unchanged"].reference

    quieter = written({name: 0.9 * wave for name, wave in waves_of(old, "opus").items()}, tmp_path / "out")
    run = vbe.enter_benchmark("old", quieter, name="new", filing=vbe.Filing(public=True))
    after = shown()
    assert run.refusal is None
    assert {name for name, entry in after.items() if entry.rank} == {"mcadams", "some noise", "new"}
    # Where its words were cannot be found without the audio.
    assert (after["long hum"].earlier_rules, after["long hum"].score) == (True, before["long hum"].score)
    assert after["some noise"].score == after["unchanged"].score
    assert "words are lost in 2 of" in " ".join(after["some noise"].warnings)
    assert [vbe.get_run(one.id).metrics for one in runs] == [one.metrics for one in runs]
    assert b"<table" in vbe.export_run(runs[0].id, "html", ANYONE)[1]

    again = vbe.enter_benchmark(
        "old", vbe.get_benchmark("old").pack, name="again", filing=vbe.Filing(public=True)
    )
    assert (again.refusal, shown()["again"].score) == (None, pytest.approx(after["unchanged"].score))
