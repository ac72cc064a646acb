import shutil
import sys

import jiwer
import numpy as np
import pytest
import soundfile
import torch
from scipy.stats import zscore
from typer.testing import CliRunner

from vbe.baselines.anonymisers.convert import content, training, vocoder
from vbe.baselines.anonymisers.convert.decoder import load_decoder
from vbe.baselines.anonymisers.hub import RECOGNISER
from vbe.baselines.anonymisers.respeak import Respeaker, synthesiser
from vbe.baselines.registry import load_baseline
from vbe.baselines.writing import write_baseline
from vbe.cli.baseline import app
from vbe.errors import InputError, ModelUnavailable
from vbe.features.dvector import DVector
from vbe.features.f0.intonation import find_intonation
from vbe.sample import SPEECH
from vbe.utility.ctc import Ctc
from vbe.utility.words import normalise

CLIP = SPEECH / "synthetic02/synthetic02_01.opus"
TEXTS = dict(line.split(maxsplit=1) for line in (SPEECH / "text").read_text().splitlines())


@pytest.fixture(scope="module")
def speech():
    return soundfile.read(CLIP, dtype="float32")[0]


@pytest.fixture(scope="module")
def recognise():
    return Ctc(RECOGNISER, "cpu").words


def run(name, wave, seed=0):
    return load_baseline(name)(wave, np.random.default_rng(seed))


def loudness(wave):
    return np.log(np.convolve(np.square(wave), np.ones(480), "valid")[::160] + 1e-3)


@pytest.mark.parametrize(("options", "semitones"), [([], 4), (["--semitones", "-3"], -3)])
def test_pitch_shifts_by_the_semitones_asked_for(options, semitones, tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in/tone.wav", 0.3 * np.sin(2 * np.pi * 200 * np.arange(16000) / 16000), 16000)
    result = CliRunner().invoke(app, ["pitch", str(tmp_path / "in"), str(tmp_path / "out"), *options])
    assert result.exit_code == 0, result.exception
    shifted = soundfile.read(tmp_path / "out/tone.wav")[0]
    assert len(shifted) == 16000
    assert np.abs(np.fft.rfft(shifted)).argmax() == pytest.approx(200 * 2 ** (semitones / 12), abs=1)


@pytest.mark.parametrize(
    ("name", "semitones", "message"),
    [("mcadams", 2, "no semitones"), ("pitch", -13, "out of range"), ("pitch", float("nan"), "out of range")],
)
def test_wrong_semitones_are_refused(name, semitones, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_baseline(name, SPEECH, tmp_path / "out", semitones=semitones)


@pytest.mark.parametrize("voiced", [0, 1])
def test_the_vocoder_gives_the_envelope_and_the_voicing_that_it_is_told(voiced):
    envelope = np.tile(-6 + 2 * np.cos(np.linspace(0, 9, vocoder.BANDS)), (601, 1))
    pitch = np.full(601, 130.0)
    wave = vocoder.synthesise(envelope, np.full(601, voiced), pitch, 96000, np.random.default_rng(0))
    found = np.log(np.exp(vocoder.envelopes(wave, pitch)).mean(axis=0))
    assert np.abs(found - envelope[0])[4:-1].max() < 0.5
    assert vocoder.voicing(wave).mean() == pytest.approx(voiced, abs=0.1)


@pytest.mark.parametrize("name", ["convert", "respeak"])
def test_real_speech_keeps_its_words_and_loses_its_voice(name, data, recognise):
    paths = [min(speaker.rglob("*.flac")) for speaker in sorted(data.glob("eval/*/"))[:4]]
    waves = [soundfile.read(path, dtype="float32")[0] for path in paths]
    outputs = [run(name, wave, seed) for seed, wave in enumerate(waves)]
    before, after = ([" ".join(recognise(wave)) for wave in side] for side in (waves, outputs))
    assert jiwer.wer(before, after) < 0.2
    vectors = np.array(DVector().extract([*waves, *outputs]))
    assert np.vecdot(vectors[:4], vectors[4:]).mean() < 0.65


def test_convert_keeps_the_timing_and_the_melody_in_a_voice_that_the_seed_draws(speech):
    outputs = [run("convert", speech, seed) for seed in (0, 1, 2, 0)]
    assert np.array_equal(outputs[0], outputs[3])
    source, centres = find_intonation(speech), []
    for output in outputs[:3]:
        assert output.shape == speech.shape
        assert np.corrcoef(loudness(output), loudness(speech))[0, 1] > 0.8
        found = find_intonation(output)
        assert np.corrcoef(found.contour, source.contour)[0, 1] > 0.6
        centres.append(found.centre)
    assert np.ptp(centres) > 0.1


def test_convert_keeps_a_long_clip_in_time_across_its_pieces(speech, monkeypatch):
    whole = run("convert", speech)
    monkeypatch.setattr(content, "LONGEST_PIECE", len(speech) // 2)
    pieced = run("convert", speech)
    assert not np.array_equal(pieced, whole)
    ends = [zscore(loudness(wave[len(speech) // 2 :])) for wave in (pieced, whole)]
    assert np.correlate(*ends, "full").argmax() == len(ends[0]) - 1


def test_convert_takes_a_clip_without_a_voice():
    assert np.isfinite(run("convert", np.zeros(4000, np.float32))).all()


def test_training_learns_one_voice_for_each_long_utterance(speech, tmp_path):
    (tmp_path / "in").mkdir()
    wave = np.resize(speech, training.SHORTEST)
    soundfile.write(tmp_path / "in/long.wav", wave, 16000)
    soundfile.write(tmp_path / "in/short.wav", wave[:16000], 16000)
    training.main(tmp_path / "in", tmp_path / "weights", steps=15)
    decoder, voice = load_decoder(tmp_path / "weights"), training.analyse(wave, content.ContentEncoder())
    assert len(decoder.colour) == 1
    predicted = decoder(voice.content[None], torch.tensor([0]))[0][0, : len(voice.envelope)]
    assert (predicted - voice.envelope).abs().mean() < 0.8 * (decoder.colour - voice.envelope).abs().mean()


def test_respeak_lets_nothing_but_the_words_through(speech, recognise):
    assert normalise(" ".join(recognise(speech)), "en") == normalise(TEXTS[CLIP.stem], "en")
    other = np.pad(speech, (3000, 9000)) / 5
    other += 1e-4 * np.random.default_rng(0).standard_normal(len(other), np.float32)
    assert np.array_equal(run("respeak", speech), run("respeak", other))
    assert not np.array_equal(run("respeak", speech), run("respeak", speech, seed=1))


def test_respeak_gives_silence_where_it_hears_no_word():
    assert np.array_equal(run("respeak", np.zeros(16000, np.float32)), np.zeros(synthesiser.PAUSE))


def test_respeak_names_its_extra(speech, monkeypatch):
    monkeypatch.setitem(sys.modules, "piper_tts", None)
    with pytest.raises(ModelUnavailable, match=r"pip install 'vbe\[respeak\]'"):
        Respeaker()(speech, np.random.default_rng(0))


def test_a_missing_model_is_named_with_the_cause_and_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailable, match=r"wav2vec2-base-960h .*HF_HUB_OFFLINE.*: run this baseline"):
        content.ContentEncoder()


@pytest.mark.parametrize("name", ["convert", "respeak"])
def test_a_file_does_not_depend_on_its_neighbours_and_torch_is_left_alone(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CPU_CORES", "2")
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    for count in 1, 2:
        (tmp_path / f"in{count}").mkdir()
        for clip in sorted(CLIP.parent.glob("*.opus"))[:count]:
            shutil.copy(clip, tmp_path / f"in{count}")
        write_baseline(name, tmp_path / f"in{count}", tmp_path / f"out{count}")
    alone, together = (min(tmp_path.glob(f"out{count}/*.flac")) for count in (1, 2))
    assert alone.read_bytes() == together.read_bytes()
    assert torch.get_num_threads() == threads and torch.equal(torch.get_rng_state(), state)
