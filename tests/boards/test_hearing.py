import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from tests.boards.cheats import RATE, hum, noise
from vbe.baselines.registry import load_baseline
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


def band(samples, hertz, kind):
    made = sosfilt(butter(12, hertz, kind, fs=RATE, output="sos"), noise(samples))
    return 0.2 * made / made.std()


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
