import numpy as np
import pytest
import soundfile

from vbe.utility.level import levelled
from vbe.utility.mos import LevelledNisqa


def test_gain_does_not_decide_mos(data, parity_files):
    model = LevelledNisqa(str(data / "nisqa/nisqa.tar"))
    wave = soundfile.read(parity_files[0][0], dtype="float32")[0]
    scores = model.extract([wave, wave / 10, wave / 1000, wave * 3])
    assert np.ptp(scores) < 0.001
    assert min(scores) > 3


def test_pauses_and_offsets_do_not_count_towards_the_level(parity_files):
    wave = soundfile.read(parity_files[1][0], dtype="float32")[0]
    for other in np.pad(wave, (0, 5 * len(wave))), wave + 0.3:
        assert levelled(other)[: len(wave)].std() == pytest.approx(levelled(wave).std(), rel=0.03)
    assert not levelled(np.zeros(100, "f4")).any()
