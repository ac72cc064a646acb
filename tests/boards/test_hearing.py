import numpy as np
import pytest
import soundfile

from tests.boards.cheats import band, hum, noise
from vbe.baselines.registry import load_baseline
from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.stretch import spoken_part
from vbe.boards.hearing.words import lost


@pytest.fixture(scope="module")
def waves(data):
    return [soundfile.read(file, dtype="float32")[0] for file in sorted(data.glob("eval/*/*/*.flac"))[::120]]


@pytest.mark.parametrize("baseline", ["mcadams", "pitch", "lowpass"])
def test_an_honest_file_is_heard_as_it_is(waves, baseline):
    for original in waves:
        wave = load_baseline(baseline)(original, np.random.default_rng(0)).astype("f4")
        assert spoken_part(wave, original) is wave


@pytest.mark.parametrize("baseline", ["mcadams", "pitch"])
def test_a_file_is_heard_the_same_either_way_up(waves, baseline):
    for original in waves[:3]:
        wave = load_baseline(baseline)(original, np.random.default_rng(0)).astype("f4")
        assert np.array_equal(upright(wave, original), upright(-wave, original))
        # Only speech that kept the original's pulses may follow its polarity.
        assert np.array_equal(upright(wave, original), upright(wave, -original)) == (baseline == "pitch")


@pytest.mark.parametrize("added", ["silence", "faint noise", "a stutter"])
def test_what_is_put_around_and_between_the_words_is_cut_out(waves, added):
    for original in waves:
        first, second = np.array_split(original, 2)
        extra = {
            "silence": np.zeros(8000),
            "faint noise": noise(8000, 0, 1e-4),
            "a stutter": np.tile(first[-1600:], 5),
        }[added]
        heard = spoken_part(np.r_[extra, first, extra, second, extra].astype("f4"), original)
        assert abs(len(heard) - len(original)) < len(extra) / 2


@pytest.mark.parametrize(
    "drone",
    [
        lambda n: np.full(n, 0.4),
        lambda n: hum(n, 133),
        lambda n: band(n, 50, "low"),
        lambda n: band(n, 7000, "high"),
    ],
    ids=["offset", "hum", "rumble", "hiss"],
)
def test_a_drone_louder_than_the_speech_is_removed(waves, drone):
    left = []
    for original in waves:
        heard = spoken_part((original + drone(len(original))).astype("f4"), original)
        left.append(np.square(heard - original).sum() / np.square(original).sum())
    assert np.median(left) < 0.05


@pytest.mark.parametrize(
    ("after", "gone"),
    [
        ("will the hurons hear his groans tonight", False),
        ("well the herons here is grounds to night", False),
        ("will the hurons", True),
        ("the story is written in a book of mine", True),
        ("", True),
    ],
)
def test_misheard_words_are_not_lost_ones(after, gone):
    said = "will the hurons hear his groans tonight"
    assert lost(said, said, after) == lost("", said, after) == gone
