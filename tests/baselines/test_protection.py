import numpy as np
import pytest
import soundfile

from vbe.baselines.protections import protect as protection
from vbe.baselines.protections.protect import protect
from vbe.baselines.writing import write_baseline
from vbe.corpus.audio import load_audio
from vbe.features.dvector import DVector
from vbe.sample import SPEECH

PUBLISHED_THRESHOLD = 0.75


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def snr(clean, protected):
    return 10 * np.log10(np.square(clean).sum() / np.square(protected - clean).sum())


@pytest.fixture(scope="module")
def speech():
    return read(SPEECH / "synthetic01/synthetic01_01.opus")


def test_saved_real_speech_is_no_longer_verified(data, tmp_path):
    (tmp_path / "in").mkdir()
    speakers = sorted(path for path in (data / "eval").iterdir() if path.is_dir())[:4]
    files = [sorted(speaker.rglob("*.flac"))[:5] for speaker in speakers]
    for first, *_ in files:
        (tmp_path / "in" / first.name).symlink_to(first)
    written = write_baseline("protect", tmp_path / "in", tmp_path / "out")
    for utterance, paths in zip(written.utterances, files, strict=True):
        waves = [load_audio(utterance), *map(read, paths)]
        protected, clean, *enrolled = DVector().extract(waves)
        centroid = np.mean(enrolled, axis=0) / np.linalg.norm(np.mean(enrolled, axis=0))
        assert protected @ centroid < PUBLISHED_THRESHOLD < clean @ centroid
        assert snr(waves[1], waves[0]) >= 25


def test_the_bound_holds_and_nothing_passes_full_scale(speech):
    loud = (speech * 20).clip(-1, 1)
    protected = protect(loud, np.random.default_rng(0), snr=40)
    assert 39.99 < snr(loud, protected) < 43
    assert np.abs(protected).max() <= 1


def test_saving_memory_does_not_change_the_result(speech, monkeypatch):
    whole = protect(speech, np.random.default_rng(0))
    monkeypatch.setattr(protection, "WINDOWS_AT_ONCE", 1)
    assert snr(whole - speech, protect(speech, np.random.default_rng(0)) - speech) > 30
