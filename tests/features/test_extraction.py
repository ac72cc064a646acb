import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made import voices
from vbe.corpus.audio import load_audio
from vbe.corpus.reading import open_speech
from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.models import extraction
from vbe.models.base import Extractor, ModelCard
from vbe.models.extraction import extract
from vbe.models.lazy import loaded_once
from vbe.progress import Progress

pytestmark = pytest.mark.usefixtures("cold_home")


class Length(Extractor):
    """Gives each wave's length, and records how it was called."""

    card = ModelCard("length", "test", "", "numpy", "float64", "1")

    def __init__(self, pause=0.0, megabytes=1.0):
        self.pause, self.megabytes = pause, megabytes
        self.seen, self.running, self.at_once, self.loads = [], [], [], []

    @loaded_once
    def network(self):
        self.loads.append(time.sleep(self.pause))
        return len

    def extract(self, waves):
        self.running.append(None)
        self.at_once.append(len(self.running))
        results = [np.array([self.network(wave)], dtype=float) for wave in waves]
        time.sleep(self.pause)
        self.seen += results
        self.running.pop()
        return results

    def working_megabytes(self, seconds):
        return self.megabytes


class Cancel(Progress):
    def __init__(self, after):
        self.left = after

    def advance(self, amount):
        self.left -= 1
        if not self.left:
            raise KeyboardInterrupt


def test_results_keep_their_order_and_nothing_is_computed_twice(spoken):
    extractor, copy = Length(), replace(spoken[0], id="copy")
    for utterances in (spoken[:10], [copy, *spoken[::-1]]):
        assert [r[0] for r in extract(extractor, utterances)] == [len(load_audio(u)) for u in utterances]
    assert len(extractor.seen) == len(spoken)


def test_another_card_shares_no_results(spoken):
    extract(Length(), spoken[:3])
    other = Length()
    other.card = replace(Length.card, precision="bfloat16")
    extract(other, spoken[:3])
    assert len(other.seen) == 3


def test_damaged_cache_entries_are_computed_again(spoken, cold_home):
    first = extract(Length(), spoken[:3])
    [entry] = cold_home.rglob(spoken[1].digest)
    entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert extract(again := Length(), spoken[:3]) == first
    assert len(again.seen) == 1


def test_interrupted_work_resumes_where_it_stopped(spoken):
    with pytest.raises(KeyboardInterrupt):
        extract(Length(), spoken, Cancel(after=7))
    extract(resumed := Length(), spoken)
    assert len(spoken) - 7 <= len(resumed.seen) < len(spoken)


@given(st.lists(st.floats(30, 45), min_size=10, max_size=200))
def test_long_clips_are_dealt_into_as_many_batches_for_each_core(lengths):
    clips = [
        Utterance(str(n), "", Path(), seconds=seconds, digest=str(n)) for n, seconds in enumerate(lengths)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPU_CORES", "2")
        batches = list(extraction._batches(clips))
    assert sorted(u.id for batch in batches for u in batch) == sorted(u.id for u in clips)
    assert len(batches) % 2 == 0


def test_cancelling_waits_for_no_batch_and_starts_no_other(spoken, monkeypatch):
    monkeypatch.setenv("CPU_CORES", "1")
    started, release = [], threading.Event()
    stuck = Length()
    stuck.extract = lambda waves: started.append(threading.current_thread()) or release.wait(30)
    with pytest.raises(KeyboardInterrupt):
        extract(stuck, spoken, Cancel(after=2))
    assert started[0].is_alive()
    release.set()
    started[0].join()
    assert len(started) == 1


@pytest.mark.parametrize(("share", "most"), [(0.01, 4), (0.5, 2), (3, 1)])
def test_every_core_works_unless_memory_forbids(spoken, monkeypatch, share, most):
    monkeypatch.setenv("CPU_CORES", "4")
    monkeypatch.setattr("vbe.models.workers.working_budget", lambda device: 1000)
    extractor = Length(pause=0.3, megabytes=share * 1000)
    extract(extractor, [replace(utterance, seconds=3) for utterance in spoken[:4]])
    assert max(extractor.at_once) == most
    assert len(extractor.loads) == 1


def test_a_result_that_is_not_finite_is_named_and_never_cached(spoken, cold_home):
    broken = Length()
    broken.extract = lambda waves: [np.array([np.nan]) for _ in waves]
    with pytest.raises(InputError, match=spoken[0].id):
        extract(broken, spoken[:1])
    assert not list(cold_home.rglob(spoken[0].digest))


def test_unchecked_utterances_cannot_share_a_cache_entry(spoken):
    with pytest.raises(ValueError, match="audio check"):
        extract(Length(), [replace(spoken[0], digest="")])


@pytest.mark.parametrize("removed", [False, True])
def test_audio_that_changes_after_its_check_is_never_cached(tmp_path, cold_home, removed):
    with open_speech({"speech": voices(tmp_path / "speech", 2, 2)}) as corpora:
        first, other = corpora["speech"].utterances[:2]
        first.path.unlink()
        if not removed:
            first.path.write_bytes(other.path.read_bytes())
        with pytest.raises(InputError, match=f"{first.path.name} was changed"):
            extract(Length(), [first])
    assert not list(cold_home.rglob(first.digest))
