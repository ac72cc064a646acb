import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, welch

from vbe.baselines.registry import BASELINES, PURIFIERS, load_baseline
from vbe.errors import InputError
from vbe.sample import SPEECH


@pytest.fixture(scope="module")
def speech():
    return soundfile.read(SPEECH / "synthetic02/synthetic02_01.opus", dtype="float32")[0][:32001]


def run(name, wave):
    return load_baseline(name)(wave, np.random.default_rng(0))


def envelope(wave):
    """Every 5 ms, over 20 ms: longer than a pitch period, so that the phase does not matter."""
    energy = np.sqrt(np.convolve(np.square(wave), np.ones(320), "valid")[::80])
    return (energy - energy.mean()) / energy.std()


@pytest.mark.parametrize("name", PURIFIERS)
def test_a_purifier_changes_the_wave_and_keeps_its_length_and_timing(name, speech):
    purified = run(name, speech)
    assert purified.shape == speech.shape
    assert np.abs(purified - speech).max() > 1e-3
    likeness = correlate(envelope(purified), envelope(speech)) / len(envelope(speech))
    assert likeness.argmax() == len(envelope(speech)) - 1
    assert likeness.max() > 0.9


@pytest.mark.parametrize("name", BASELINES)
def test_the_shortest_clip_and_digital_silence_give_finite_audio(name, speech):
    for wave in speech[8000:12000], np.pad(speech[8000:12000], 8000):
        output = run(name, wave)
        assert output.shape == wave.shape or name == "respeak"  # which speaks at its own pace
        assert np.isfinite(output).all()
        assert output.std() > 0.05 * wave.std()


def test_lowpass_removes_what_is_above_4_khz():
    noise = np.random.default_rng(0).standard_normal(16000)
    hertz, power = welch(run("lowpass", noise), fs=16000)
    assert power[hertz > 4200].max() < 1e-5 * power[hertz < 3500].mean()


def test_quantise_leaves_8_bits_however_quiet_the_speech(speech):
    assert 128 < len(np.unique(run("quantise", speech / 1000))) <= 256


def test_denoise_lowers_the_noise_in_pauses_more_than_the_speech(speech):
    noisy = np.pad(speech, 8000) + 0.003 * np.random.default_rng(0).standard_normal(len(speech) + 16000)
    purified = run("denoise", noisy)
    assert purified[:7000].std() / noisy[:7000].std() < 0.3 * purified.std() / noisy.std()


@pytest.mark.filterwarnings("error")
def test_denoise_keeps_a_long_silence_silent(speech):
    purified = run("denoise", np.pad(speech, (0, 40 * 16000)))
    assert purified[: len(speech)].std() > 0.3 * speech.std()
    assert not purified[-16000:].any()


@pytest.mark.parametrize(
    ("name", "snr", "message"),
    [("macadams", None, "one of mcadams"), ("mel", 30, "no SNR"), ("protect", float("nan"), "out of range")],
)
def test_a_wrong_choice_is_refused(name, snr, message):
    with pytest.raises(InputError, match=message):
        load_baseline(name, snr=snr)


def test_the_registry_is_light_to_import():
    code = "import sys, vbe.baselines.registry; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
