import numpy as np
import pytest
import soundfile
import torch

from vbe.baselines.protections import encoders
from vbe.baselines.protections.protect import protect
from vbe.baselines.registry import load_baseline
from vbe.baselines.writing import write_baseline
from vbe.corpus.audio import load_audio
from vbe.errors import InputError
from vbe.features.dvector import DVector
from vbe.features.speechbrain.networks import build_xvector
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
    monkeypatch.setattr(encoders, "WINDOWS_AT_ONCE", 1)
    assert snr(whole - speech, protect(speech, np.random.default_rng(0)) - speech) > 30


def run(name, wave, snr=None):
    return load_baseline(name, snr=snr)(wave, np.random.default_rng(0))


def likeness(encoder, first, second):
    return float(encoder(torch.tensor(first)) @ encoder(torch.tensor(second)))


def test_targeted_leads_to_another_voice_within_a_bound_on_every_sample(speech):
    wave = speech[:32000]
    protected = run("targeted", wave, 16)
    assert np.abs(protected - wave).max() <= 1.001 * np.sqrt(np.square(wave).mean()) * 10 ** (-16 / 20)
    voices = [read(path) for path in sorted(SPEECH.glob("*/*_02.opus"))]
    heard, before, *known = DVector().extract([protected, wave, *voices])
    assert np.argmax(known @ before) == 0 != np.argmax(known @ heard)
    assert max(known @ heard) > PUBLISHED_THRESHOLD


@pytest.mark.parametrize("other", ["whisper", "xvector"])
def test_ensemble_moves_an_encoder_that_protect_spares(other, speech, tmp_path):
    if other == "xvector":
        torch.manual_seed(0)
        torch.save(
            build_xvector([32] * 5, 32).embedding_model.state_dict(), tmp_path / "embedding_model.ckpt"
        )
        other = f"xvector={tmp_path}"
    wave, encoder = speech[:24000], encoders.load_encoder(other)
    both, one = run(f"ensemble=dvector,{other}", wave, 26), run("protect", wave, 26)
    assert snr(wave, both) >= 25.99
    assert likeness(encoders.dvector, both, wave) < PUBLISHED_THRESHOLD
    assert 1 - likeness(encoder, both, wave) > 2 * (1 - likeness(encoder, one, wave))


def test_ensemble_names_an_encoder_that_it_cannot_attack(speech):
    with pytest.raises(InputError, match="cannot attack 'f0'"):
        run("ensemble=dvector,f0", speech)


def test_adaptive_survives_the_bridge_better_than_protect_at_the_same_level(speech):
    wave = speech[:24000]
    adaptive, plain = (run("bridge", run(name, wave, 20)) for name in ("adaptive", "protect"))
    assert likeness(encoders.dvector, adaptive, wave) < likeness(encoders.dvector, plain, wave) - 0.1
