import librosa
import numpy as np
import pytest
import soundfile
from scipy.signal import get_window, lfilter, welch

from vbe.baselines.anonymisers import mcadams
from vbe.baselines.anonymisers.mcadams import anonymise, shift_formants


@pytest.fixture(scope="module")
def speech(data):
    return soundfile.read(data / "eval/1089/134686/1089-134686-0001.flac", dtype="float32")[0][:32000]


def frame_by_frame(wave, alpha):
    window = np.sqrt(get_window("hann", 320))
    padded = np.pad(wave, 160)
    output = np.zeros(len(padded))
    for start in range(0, len(padded) - 319, 160):
        frame = padded[start : start + 320] * window
        polynomial = librosa.lpc(frame, order=20)
        poles = np.roots(polynomial)
        upper = poles[poles.imag > 0]
        moved = np.abs(upper) * np.exp(1j * np.angle(upper) ** alpha)
        shifted = np.poly([*poles[poles.imag == 0], *moved, *moved.conj()]).real
        output[start : start + 320] += lfilter([1], shifted, lfilter(polynomial, [1], frame)) * window
    return output[160:-160]


@pytest.mark.parametrize("alpha", [0.5, 0.9])
def test_matches_a_plain_frame_by_frame_version(speech, alpha, monkeypatch):
    monkeypatch.setattr(mcadams, "FRAMES_AT_ONCE", 64)
    expected = frame_by_frame(speech, alpha)
    np.testing.assert_allclose(shift_formants(speech, alpha), expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("length", [1, 160, 161, 4999])
def test_a_coefficient_of_one_changes_nothing(length):
    wave = np.random.default_rng(0).standard_normal(length)
    np.testing.assert_allclose(shift_formants(wave, 1), wave, atol=1e-6)


def test_a_resonance_moves_to_its_angle_to_the_power_alpha():
    angle = 2.0
    noise = np.random.default_rng(0).standard_normal(16000)
    resonant = lfilter([1], [1, -2 * 0.99 * np.cos(angle), 0.99**2], noise)
    angles, power = welch(shift_formants(resonant, 0.9), fs=2 * np.pi)
    assert angles[angles > 1.5][power[angles > 1.5].argmax()] == pytest.approx(angle**0.9, abs=0.03)


def test_output_is_at_full_scale_and_digital_silence_stays_silent():
    wave = np.pad(0.01 * np.random.default_rng(0).standard_normal(4000), 2000)
    output = anonymise(wave, np.random.default_rng(0))
    assert 0.999 < np.abs(output).max() < 1
    assert not output[:1600].any()
