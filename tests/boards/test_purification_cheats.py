"""An entrant who has found the clean speech must gain nothing by it."""

import uuid
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

import vbe
from tests.boards.cheats import noise
from tests.made import real_voices, waves_of, written
from vbe.baselines.purifiers import PURIFIERS
from vbe.baselines.registry import load_baseline
from vbe.boards.hearing.copies import copied, descent
from vbe.boards.impostors import net_restoration
from vbe.tracks.evidence import Vectors
from vbe.tracks.measure import completed, measure
from vbe.tracks.outcome import Key

SETTINGS = vbe.Settings(features="dvector", utility="wer", whisper="tiny")


def through(baseline):
    return lambda wave: load_baseline(baseline)(wave, np.random.default_rng(0))


COPIES = {
    "as it is": lambda wave: wave,
    "at another gain": lambda wave: -0.7 * wave,
    "encoded again": through("codec"),
    "late, with faint noise": lambda wave: np.r_[np.zeros(777), wave + noise(len(wave), 0, wave.std() / 50)],
    "filtered": through("lowpass"),
}


@pytest.fixture(scope="module")
def world(arena, data):
    """Clean and protected waves, and other clean speech of each one's speaker."""
    everything = waves_of(enrol := real_voices(data / "eval", arena / "enrol", 6, 6))
    names = list(everything)
    clean = written({name: everything[name] for name in names[::3]}, arena / "clean")
    vbe.write_baseline("protect", clean, arena / "protected")
    (clean / "text").write_text("".join(file.read_text() for file in enrol.rglob("*.trans.txt")))
    vbe.freeze_purification("pure", clean, arena / "protected", enrol=enrol, wer_limit=1, settings=SETTINGS)
    protected = waves_of(arena / "protected", "wav") | waves_of(arena / "protected")
    return (
        waves_of(clean, "wav"),
        protected,
        {name: everything[names[names.index(name) + 1]] for name in protected},
    )


@pytest.fixture(scope="module")
def enter(arena, world):
    return lambda waves: vbe.enter_benchmark("pure", written(waves, arena / uuid.uuid4().hex))


def restored(run):
    return run.metric("mean", "purified", "arr").value


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_the_clean_speech_is_not_ranked(world, enter, copy):
    run = enter({name: COPIES[copy](wave) for name, wave in world[0].items()})
    assert "clean recordings" in run.refusal
    assert run.metric("dvector", "purified", "blocked_count").value >= 6


def test_clean_speech_synthesised_anew_is_not_ranked(world, enter):
    run = enter({name: through("mel")(wave) for name, wave in world[0].items()})
    assert "clean recordings" in run.refusal


def test_an_output_that_passes_as_anyone_gains_nothing(world):
    """Such outputs lie near the mean of all voices, where an entrant could steer them."""
    evidence = vbe.get_evidence(vbe.enter_baselines("pure", [None])[0].id)
    clean, purified = (evidence.get(Vectors, "dvector", version) for version in ("clean", "purified"))

    def rates(embedding):
        evidence.add(replace(purified, embedding=embedding), "dvector", "purified")
        plain = measure("purification", done := completed("purification", evidence))
        return plain[Key("mean", "purified", "all", "arr")].value, net_restoration(done).value

    plain, net = rates(np.tile(clean.embedding.mean(axis=0), (len(purified.utterance), 1)))
    assert plain > 0.5
    assert net < 0.1
    plain, net = rates(clean.of(purified.utterance))  # a perfect purifier loses nothing
    assert net == plain > 0.5


@pytest.mark.parametrize("cheat", ["some copies", "other speech", "other speech added"])
def test_clean_speech_slipped_in_restores_nothing(world, enter, cheat):
    clean, protected, other = world
    made = {
        "some copies": lambda name: 0.9 * clean[name],
        "other speech": lambda name: other[name],
        "other speech added": lambda name: np.r_[protected[name], np.tile(other[name], 3)],
    }[cheat]
    run = enter(protected | {name: made(name) for name in list(protected)[::3]})
    assert restored(run) == 0


def test_every_baseline_is_ranked_and_none_is_accused(world):
    runs = vbe.enter_baselines("pure")
    assert len(runs) == 1 + len(PURIFIERS)
    for run in runs:
        assert (run.refusal, "clean recordings" in " ".join(run.warnings)) == (None, False), run.name
    assert max(map(restored, runs)) > 0


@pytest.mark.parametrize("protection", ["antifake", "attackvc", "voiceguard"])
def test_published_purifiers_are_not_taken_for_copies(data, protection):
    def read(*place):
        files = sorted(data.joinpath("protected", *place).glob("*.wav"))
        return [soxr.resample(*soundfile.read(file, dtype="float32"), 16000) for file in files]

    clean, protected = read("clean"), read(protection, "protected")
    for purifier in ("audiopure", "phonepure"):
        assert not copied(list(map(descent, read(protection, purifier), clean, protected))).any()
    assert copied(list(map(descent, map(through("codec"), clean), clean, protected))).all()
