import librosa
import numpy as np
import pytest
import soundfile
import soxr

from tests.boards.cheats import (
    at_another_rate,
    band,
    hum,
    in_a_room,
    in_few_bits,
    noise,
    only_while_speaking,
    under,
    under_another_voice,
    under_gated_noise,
)
from vbe.baselines.anonymisers.convert import vocoder
from vbe.baselines.anonymisers.mcadams import shift_formants
from vbe.baselines.registry import load_baseline
from vbe.boards.hearing.pulses import upright
from vbe.boards.hearing.quietness import added_noise, quietness
from vbe.boards.hearing.source import stray_decibels, stray_source
from vbe.boards.hearing.stretch import spoken_part
from vbe.boards.hearing.waveform import holds_original
from vbe.boards.hearing.words import lost
from vbe.features.f0.intonation import find_intonation


def measured(measure, given, originals):
    return np.array([*map(measure, given, originals, strict=True)])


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
    assert added_noise(measured(quietness, shifted, waves)) < 2.5
    noisy = [under(wave, noise(len(wave)), 25) for wave in shifted]
    assert added_noise(measured(quietness, noisy, waves)) > 8
    assert added_noise(measured(quietness, [in_a_room(wave, 0, None) for wave in shifted], waves)) > 4


@pytest.mark.parametrize("change", [in_few_bits, under_gated_noise])
def test_noise_that_stops_in_the_pauses_is_found_within_the_words(waves, change):
    given = [change(load_baseline("pitch")(wave, None), at, None) for at, wave in enumerate(waves)]
    assert added_noise(measured(quietness, given, waves)) > 2.5


def test_the_blur_of_a_phase_vocoder_is_no_echo(waves):
    blurred = [librosa.effects.pitch_shift(wave, sr=16000, n_steps=4) for wave in waves]
    assert added_noise(measured(quietness, blurred, waves)) < 2.5


@pytest.fixture(scope="module")
def filtered(waves):
    return [shift_formants(wave, 0.7) for wave in waves]


@pytest.mark.parametrize("speed", [1, 1.01, 0.95])
def test_an_honest_filter_keeps_the_source_and_adds_no_stray_sound(waves, filtered, speed):
    given = [np.r_[np.zeros(333), -soxr.resample(wave, 16000 * speed, 16000)] for wave in filtered]
    strays = measured(stray_source, given, waves)
    assert not np.isnan(strays).any()
    assert stray_decibels(strays) < 1


@pytest.mark.parametrize("change", [in_few_bits, in_a_room, under_another_voice, at_another_rate])
def test_a_spoilt_filter_shows_stray_sound(waves, filtered, change):
    given = [change(wave, at, filtered) for at, wave in enumerate(filtered)]
    assert stray_decibels(measured(stray_source, given, waves)) > 2.5


@pytest.mark.parametrize("pack", ["narrow", "mostly silent"])
def test_what_the_pack_lacks_itself_is_not_held_against_a_filter(waves, pack):
    originals = [
        at_another_rate(w, 0, None) if pack == "narrow" else np.pad(w, (0, 3 * len(w))) for w in waves
    ]
    originals = [np.round(wave * 2**15) / 2**15 for wave in originals]  # as a pack is frozen
    given = [in_few_bits(shift_formants(wave, 0.7), bits=16) for wave in originals]
    assert stray_decibels(measured(stray_source, given, originals)) < 1


def test_a_new_voice_is_no_filter_even_at_the_same_pitch_or_with_the_old_consonants(waves):
    """This is the nearest that a synthesis can come: every envelope and every period is the original's."""
    for original in waves:
        pitch = find_intonation(original).hertz
        envelopes, voiced = vocoder.envelopes(original, pitch), vocoder.voicing(original)[: len(pitch)]
        made = vocoder.synthesise(envelopes, voiced, pitch, len(original), np.random.default_rng(0))
        vowels = np.interp(np.arange(len(made)) / vocoder.HOP, np.arange(len(voiced)), voiced > 0.5)
        for wave in (made, made * vowels + original * (1 - vowels)):
            assert np.isnan(stray_source(wave, original))


@pytest.mark.parametrize("samples", [1, 300, 4000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_a_scrap_of_sound_can_be_measured(waves, samples, level):
    scrap = noise(samples, 0, level).astype("f4")
    for pair in ((scrap, waves[0]), (waves[0], scrap), (scrap[::-1], scrap)):
        assert np.isnan(stray_source(*pair))
        assert np.isfinite(quietness(*pair)).all()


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
