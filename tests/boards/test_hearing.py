import numpy as np
import pytest
import soundfile

from tests.boards.cheats import band, hum, in_a_room, noise, only_while_speaking, under
from vbe.baselines.anonymisers.mcadams import shift_formants
from vbe.baselines.registry import load_baseline
from vbe.boards.hearing.overlays import added_noise, holds_original, pause_depths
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


@pytest.mark.parametrize("delay", [0, 333, -77])
def test_the_packs_waveform_is_found_under_a_filter_and_another_voice(waves, delay):
    for original, other in zip(waves, waves[::-1], strict=True):
        filtered = np.convolve(-original, [0.5, -0.3], "same")
        wave = under(filtered, only_while_speaking(original, np.resize(other, len(original))), 12)
        assert holds_original(np.roll(wave, delay), original)


@pytest.mark.parametrize("seconds", [0.1, 0.5, 1])
def test_the_waveform_is_found_in_a_room(waves, seconds):
    for at, original in enumerate(waves):
        assert holds_original(in_a_room(original, at, waves, seconds), original)
        assert not holds_original(in_a_room(waves[at - 1], at, waves, seconds), original)


@pytest.mark.parametrize("alpha", [0.5, 0.9, None], ids=["strong McAdams", "mild McAdams", "pitch"])
def test_an_honest_system_neither_holds_the_waveform_nor_adds_noise(waves, alpha):
    shifted = [shift_formants(w, alpha) if alpha else load_baseline("pitch")(w, None) for w in waves]
    assert not any(map(holds_original, shifted, waves, strict=True))
    assert added_noise(np.array([*map(pause_depths, shifted, waves, strict=True)])) < 2.5
    noisy = [under(wave, noise(len(wave)), 25) for wave in shifted]
    assert added_noise(np.array([*map(pause_depths, noisy, waves, strict=True)])) > 8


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
