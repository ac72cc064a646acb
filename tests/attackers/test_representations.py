import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from vbe.attackers.neural.validation import hold_back
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.errors import ModelUnavailable
from vbe.features.dvector import DVector
from vbe.features.phone import SHIPPED, Phone
from vbe.features.source_filter import prediction as source_filter
from vbe.features.source_filter.excitation import Excitation
from vbe.features.source_filter.formants import Formants, line_frequencies
from vbe.features.transformer import encoder
from vbe.features.transformer.encoder import Encoder
from vbe.features.transformer.wavlm import WavLM
from vbe.metrics.eer import eer
from vbe.metrics.similarity import unit
from vbe.models.extraction import extract
from vbe.models.transformer_files import find_transformer


@pytest.fixture(scope="module")
def wave(unseen):
    return load_audio(unseen.utterances[0])


def cosine(first, second):
    return unit(first) @ unit(second)


def moments(states):
    states = torch.cat(list(states))
    return torch.stack([states.mean(dim=1), states.std(dim=1, correction=0)], dim=1).numpy()


def levelled(wave):
    return wave * encoder.LEVEL / wave.std()


@torch.inference_mode()
def test_whisper_layers_are_the_librarys(wave):
    """The library takes only a full window, so its window is cut down to the wave."""
    folder = find_transformer(Encoder.weights.source, ["whisper"]).weights.parent
    model, wave = transformers.WhisperModel.from_pretrained(folder).encoder, wave[: 2 * SAMPLE_RATE]
    model.config.max_source_positions = 100
    model.embed_positions = torch.nn.Embedding.from_pretrained(torch.zeros(100, 384))
    inputs = transformers.WhisperFeatureExtractor(chunk_length=2)(levelled(wave), return_tensors="pt")
    first = torch.nn.functional.gelu(model.conv1(inputs.input_features)).mT[:, ::2]
    expected = moments([first, *model(**inputs, output_hidden_states=True).hidden_states[:2]])
    assert cosine(Encoder().extract([wave])[0], expected.ravel()) > 0.9999


def test_raw_encoder_vectors_tell_speakers_apart(unseen):
    vectors = np.stack(extract(Encoder(), unseen.utterances))
    assert eer(hold_back(unseen.utterances, {}, 0).trials(vectors)).value < 0.25


@torch.inference_mode()
def test_wav2vec2_layers_are_the_librarys(wave):
    source = "facebook/wav2vec2-base-960h"
    folder = find_transformer(source, ["wav2vec2"]).weights.parent
    inputs = transformers.AutoFeatureExtractor.from_pretrained(folder)(wave, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True).hidden_states
    assert cosine(Encoder(source).extract([wave])[0], moments(states[:5:2]).ravel()) > 0.999
    np.testing.assert_allclose(
        WavLM(source).extract([wave])[0], moments(states[:5:2]).mean(0).ravel(), atol=1e-4
    )


@torch.inference_mode()
def test_wavlm_gives_the_librarys_embedding(wave, small_wavlm):
    folder = small_wavlm(head=True)
    inputs = transformers.AutoFeatureExtractor.from_pretrained(folder)(wave, return_tensors="pt")
    expected = transformers.WavLMForXVector.from_pretrained(folder)(**inputs).embeddings[0]
    np.testing.assert_allclose(WavLM(str(folder)).extract([wave])[0], expected, rtol=1e-3, atol=1e-3)


def test_missing_weights_are_never_made_up(wave, small_wavlm):
    folder = small_wavlm(head=False)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"architectures": ["WavLMForXVector"]}))
    with pytest.raises(ModelUnavailable, match="does not match"):
        WavLM(str(folder)).extract([wave])


def test_weights_of_another_size_are_never_made_up(wave, small_wavlm):
    folder = small_wavlm(head=True)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"xvector_output_dim": 12}))
    with pytest.raises(ModelUnavailable, match="does not match"):
        WavLM(str(folder)).extract([wave])


def test_the_preprocessor_has_the_librarys_defaults_and_our_rate(small_wavlm):
    folder = small_wavlm(head=False)
    (folder / "preprocessor_config.json").write_text("{}")
    expected = transformers.Wav2Vec2FeatureExtractor.from_pretrained(folder).do_normalize
    assert find_transformer(str(folder), ["wavlm"]).normalise == expected
    (folder / "preprocessor_config.json").write_text('{"sampling_rate": 8000}')
    with pytest.raises(ModelUnavailable, match="16 kHz"):
        WavLM(str(folder))


def test_another_kind_of_model_is_refused():
    with pytest.raises(ModelUnavailable, match="does not describe a wavlm or wav2vec2"):
        WavLM(Encoder.weights.source)


def test_every_length_and_silence_give_finite_vectors(wave, small_wavlm):
    waves = [wave[: SAMPLE_RATE // 4], np.resize(wave, 31 * SAMPLE_RATE), 0 * wave, np.r_[wave, 0 * wave]]
    for feature in (Encoder(), Formants(), Excitation(), Phone(), WavLM(str(small_wavlm(head=True)))):
        assert np.isfinite(np.stack(feature.extract(waves))).all(), feature.card.name


@pytest.mark.parametrize("kind", [Encoder, Formants, Excitation, Phone])
def test_gain_changes_nothing(kind, wave):
    assert cosine(*kind().extract([wave, wave / 16])) > 0.9999


def test_prediction_and_line_frequencies_match_the_textbook(wave):
    frames = source_filter.spectra(wave / wave.std())[100:110]
    polynomials, _ = source_filter.predictors(frames)
    for frame, polynomial, lines in zip(frames, polynomials, line_frequencies(polynomials), strict=True):
        lags = np.fft.irfft(np.abs(frame).astype(float) ** 2)[:21]
        np.testing.assert_allclose(polynomial[1:], -solve_toeplitz(lags[:-1], lags[1:]), atol=1e-2)
        a = np.r_[polynomial, 0]
        angles = np.angle(np.r_[np.roots(a + a[::-1]), np.roots(a - a[::-1])])
        np.testing.assert_allclose(lines, np.sort(angles[(angles > 1e-6) & (angles < 3.1415)]), atol=3e-3)


def test_the_residual_recovers_the_excitation():
    source = np.random.default_rng(0).normal(size=SAMPLE_RATE)
    voiced = lfilter([1], [1, -1.6, 0.9], source).astype(np.float32)
    assert cosine(voiced, source) < 0.5
    assert cosine(source_filter.residual(voiced), source) > 0.9


def test_phone_tells_speakers_apart_less_well_than_an_embedding(unseen):
    design = hold_back(unseen.utterances, {}, 0)
    phone, dvector = (
        eer(design.trials(np.stack(extract(f, unseen.utterances)))) for f in (Phone(), DVector())
    )
    assert dvector.value < phone.value < 0.35


def test_phone_leaves_out_silence(wave):
    brief, long = Phone().extract([np.pad(wave, (0, samples)) for samples in (1600, len(wave))])
    assert brief.sum() == pytest.approx(1)
    assert cosine(brief, long) > 0.85


def test_the_shipped_weights_are_small_and_checked(wave, tmp_path):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    folder = shutil.copytree(SHIPPED, tmp_path / "phone")
    assert len(Phone(str(folder)).training_speakers) == 296
    (folder / "attacker.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelUnavailable, match="damaged"):
        Phone(str(folder)).extract([wave])
