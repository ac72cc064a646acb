import numpy as np
import pytest

from benchmarks.peers import librosa_pitch
from vbe.errors import InputError
from vbe.features.f0 import F0
from vbe.features.f0.pyin import pyin


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(16_000) / 16_000).astype(np.float32)


def test_the_pitch_track_is_librosas(varied_waves):
    leaps = np.concatenate([tone(80)[:6000], np.zeros(4000, np.float32), tone(440)[:6000], tone(70)[:6000]])
    for wave in (varied_waves[0], varied_waves[6], leaps):
        ours, theirs = pyin(wave, 65, 450), librosa_pitch(wave)
        assert np.isfinite(theirs).mean() > 0.2
        assert np.isclose(ours, theirs, equal_nan=True).mean() > 0.995


@pytest.mark.parametrize("hertz", [70, 200, 440])
def test_a_tone_fills_its_own_bin(hertz):
    [shares] = F0().extract([tone(hertz)])
    assert shares.shape == (107,)
    assert shares.sum() == pytest.approx(1)
    assert abs(shares.argmax() + 0.5 - 107 * np.log(hertz / 65) / np.log(450 / 65)) <= 1


@pytest.mark.parametrize("level", [0, 0.1])
def test_nothing_voiced_gives_a_flat_histogram(level):
    noise = level * np.random.default_rng(0).standard_normal(16_000).astype(np.float32)
    np.testing.assert_allclose(F0().extract([noise])[0], 1 / 107)


def test_a_source_is_refused():
    with pytest.raises(InputError, match="no weights"):
        F0("somewhere")
