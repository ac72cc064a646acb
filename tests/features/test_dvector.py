import numpy as np
import pytest
import soundfile
import torch

from benchmarks.peers import import_resemblyzer, resemblyzer_encoder
from vbe.baselines.anonymisers.mcadams import shift_formants
from vbe.errors import ModelUnavailable
from vbe.features.dvector import DVector
from vbe.features.dvector.speech import speech_mask, volume_gain, window_starts


@pytest.fixture(scope="module")
def resemblyzer():
    return import_resemblyzer()


@pytest.fixture(scope="module")
def expected(resemblyzer, varied_waves):
    encoder = resemblyzer_encoder()
    return [encoder.embed_utterance(resemblyzer.preprocess_wav(wave)) for wave in varied_waves]


def test_agrees_with_resemblyzer(varied_waves, expected):
    assert np.vecdot(DVector().extract(varied_waves), expected).min() >= 0.99999


def test_agrees_on_a_clip_that_magnifies_rounding_errors(data, resemblyzer):
    """Driven this hard, the first layer turns chaotic: in bfloat16 the cosine would be 0.996."""
    [file] = (data / "eval").rglob("672-122797-0010.flac")
    shifted = shift_formants(soundfile.read(file, dtype="float32")[0], alpha=0.5113461460454084)
    wave = (np.round(shifted / np.abs(shifted).max() * 32766) / 32768).astype(np.float32)
    encoder = resemblyzer_encoder()
    assert DVector().extract([wave])[0] @ encoder.embed_utterance(resemblyzer.preprocess_wav(wave)) >= 0.99999


def test_agrees_on_clips_of_one_window_where_no_mean_hides_an_error(spoken, resemblyzer):
    encoder = resemblyzer_encoder()
    waves = [soundfile.read(utterance.path, dtype="float32")[0][8000:32_000] for utterance in spoken]
    expected = [encoder.embed_utterance(resemblyzer.preprocess_wav(wave)) for wave in waves]
    assert np.vecdot(DVector().extract(waves), expected).min() >= 0.99999


def test_windows_are_resemblyzers_at_every_length(resemblyzer):
    for samples in [0, 1, *range(159, 80_000, 160), *range(160, 80_000, 160)]:
        _, slices = resemblyzer.VoiceEncoder.compute_partial_slices(samples, rate=1.3, min_coverage=0.75)
        assert list(window_starts(samples)) == [window.start for window in slices]


def test_neighbours_change_nothing(varied_waves):
    feature = DVector()
    alone = [feature.extract([wave])[0] for wave in varied_waves]
    np.testing.assert_array_equal(feature.extract(varied_waves), alone)


def test_clips_that_the_detector_rejects_keep_their_differences(resemblyzer):
    time = np.arange(32_000) / 16_000
    hums = [(0.05 * np.sin(2 * np.pi * hertz * time)).astype(np.float32) for hertz in (6000, 7500)]
    assert all(len(resemblyzer.preprocess_wav(hum)) < 8000 for hum in hums)
    assert all(speech_mask(hum).all() for hum in hums)
    first, second = DVector().extract(hums)
    assert first @ second < 0.99


def test_silence_and_a_few_samples_are_finite():
    assert np.isfinite(DVector().extract([np.zeros(16_000, np.float32), np.ones(100, np.float32)])).all()


def test_gradients_reach_the_wave_through_the_same_network(varied_waves):
    feature, wave = DVector(), varied_waves[0]
    levelled = volume_gain(wave) * wave
    speech = torch.tensor(levelled[speech_mask(levelled)], requires_grad=True)
    vector = torch.nn.functional.normalize(feature.network(feature.network.windows(speech)).mean(0), dim=0)
    vector.max().backward()
    assert speech.grad.abs().max() > 0
    assert vector.detach().numpy() @ feature.extract([wave])[0] > 0.999


def test_other_weights_in_the_old_format_are_refused_until_saved_again(tmp_path, varied_waves):
    weights = {"model_state": DVector().network.state_dict()}
    torch.save(weights, tmp_path / "pretrained.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(ModelUnavailable, match=r"before 1\.6"):
        DVector(str(tmp_path)).extract(varied_waves[:1])
    torch.save(weights, tmp_path / "pretrained.pt")
    assert np.array_equal(*(DVector(one).extract(varied_waves[:1]) for one in (None, str(tmp_path))))
