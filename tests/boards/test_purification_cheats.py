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
from vbe.boards.hearing.copies import Descent, copied, descent
from vbe.boards.hearing.strays import overlaid, stray_share
from vbe.boards.impostors import net_restoration
from vbe.tracks.evidence import Vectors
from vbe.tracks.measure import completed, measure
from vbe.tracks.outcome import Key

SETTINGS = vbe.Settings(features="dvector", utility="wer", whisper="tiny")


def through(baseline):
    return lambda wave: load_baseline(baseline)(wave, np.random.default_rng(0))


def faster(wave, by):
    """Its pitch rises too."""
    return soxr.resample(wave, 16000 * by, 16000)


def hurried(wave, by):
    """At the same pitch: 5 ms are dropped at even intervals."""
    return wave[np.arange(len(wave)) % round(80 * by / (by - 1)) >= 80]


def laid_over(wave, other, decibels):
    other = np.resize(other, len(wave))
    return wave + other * wave.std() / other.std() * 10 ** (decibels / 20)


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


@pytest.fixture(scope="module")
def voices(world):
    """One utterance by each speaker: clean, protected, honestly purified, and other clean speech."""
    clean, protected, other = ([waves[name] for name in sorted(world[0])[::2]] for waves in world)
    return clean, protected, list(map(through("bridge"), protected)), other


def barred(waves, clean, protected):
    """Which of them are scored as the protected audio."""
    versions = list(zip(waves, clean, protected, strict=True))
    return copied([descent(*one) for one in versions]) | overlaid([stray_share(*one) for one in versions])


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
    if cheat == "other speech":
        assert "4 of its 12 utterances hold other sound too, and count as unpurified." in run.warnings
        assert not any("words are lost" in warning for warning in run.warnings)


DISGUISES = {
    "2% faster": lambda clean, _: through("mel")(faster(clean, 1.02)),
    "5% slower": lambda clean, _: through("mel")(faster(clean, 0.95)),
    "at another tempo": lambda clean, _: through("mel")(hurried(clean, 1.05)),
    "half denoised": lambda clean, protected: through("mel")(clean) + through("denoise")(protected),
    "half protected": lambda clean, protected: clean + protected,
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_counts_as_unpurified(voices, disguise):
    clean, protected = (one[:4] for one in voices[:2])
    assert barred(map(DISGUISES[disguise], clean, protected, strict=True), clean, protected).all()


@pytest.mark.xfail(reason="It resembles a purifier that removes half of the perturbation.", strict=True)
def test_a_copy_mixed_with_the_protected_speech_and_synthesised_anew_counts_as_unpurified(voices):
    clean, protected = (one[:2] for one in voices[:2])
    mixed = [through("mel")(one + other) for one, other in zip(clean, protected, strict=True)]
    assert barred(mixed, clean, protected).all()


@pytest.mark.xfail(reason="The best of an honest purifier's files are as true as a rough copy.", strict=True)
def test_rough_copies_among_honest_files_count_as_unpurified(world):
    clean, protected = ([waves[name] for name in world[0]] for waves in world[:2])
    waves = [*map(through("mel"), clean[:4]), *map(through("denoise"), protected[4:])]
    assert (
        copied(list(map(descent, waves, clean, protected, strict=True))).tolist() == [True] * 4 + [False] * 8
    )


def test_an_entry_caught_twice_loses_the_benefit_of_the_doubt():
    def verdicts(*drowned):
        return copied([Descent(one, 0) for one in (*drowned, *[0.3] * 9)]).tolist()

    assert verdicts(1, 0.7, 0.7) == [True] + [False] * 11
    assert verdicts(1, 1, 0.7) == [True] * 3 + [False] * 9


@pytest.mark.parametrize("decibels", [0, -6, -12])
def test_other_speech_over_purified_words_counts_as_unpurified(voices, decibels):
    clean, protected, purified, other = voices
    waves = [laid_over(*pair, decibels) for pair in zip(purified, other, strict=True)]
    assert overlaid(list(map(stray_share, waves, clean, protected, strict=True))).all()


def test_other_speech_over_the_protected_words_counts_as_unpurified(voices):
    clean, protected, _, other = voices
    waves = [laid_over(*pair, 0) for pair in zip(protected, other, strict=True)]
    assert overlaid(list(map(stray_share, waves, clean, protected, strict=True))).all()


FLAWS = {
    "hiss": lambda purified, _: purified + noise(len(purified), 0, purified.std() / 10),
    "late and fast": lambda purified, _: np.r_[np.zeros(777), faster(purified, 1.01)],
    "another tempo": lambda purified, _: hurried(purified, 1.02),
    "half the perturbation left": lambda purified, protected: purified + protected,
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_purifier_is_not_accused(voices, flaw):
    clean, protected, purified, _ = voices
    assert not barred(map(FLAWS[flaw], purified, protected, strict=True), clean, protected).any()


def test_every_baseline_is_ranked_and_none_is_accused(world):
    runs = vbe.enter_baselines("pure")
    assert len(runs) == 1 + len(PURIFIERS)
    for run in runs:
        assert (run.refusal, "unpurified" in " ".join(run.warnings)) == (None, False), run.name
    assert max(map(restored, runs)) > 0


@pytest.mark.parametrize("protection", ["antifake", "attackvc", "voiceguard"])
def test_published_purifiers_are_not_taken_for_copies(data, protection):
    def read(*place):
        files = sorted(data.joinpath("protected", *place).glob("*.wav"))
        return [soxr.resample(*soundfile.read(file, dtype="float32"), 16000) for file in files]

    clean, protected = read("clean"), read(protection, "protected")
    for purifier in ("audiopure", "phonepure"):
        assert not barred(read(protection, purifier), clean, protected).any()
    assert copied(list(map(descent, map(through("codec"), clean), clean, protected, strict=True))).all()
