import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jiwer
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import kl_div
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance
from vbe.errors import InputError, ModelUnavailable
from vbe.models.device import integer_precision
from vbe.models.products import Int8Linear
from vbe.models.rows import softmax
from vbe.models.weights import hub_folder
from vbe.utility import whisper
from vbe.utility.whisper import Whisper
from vbe.utility.whisper.hypothesis import Hypothesis
from vbe.utility.whisper.layers import AudioAttention, Encoding
from vbe.utility.whisper.network import thinned_window
from vbe.utility.whisper.pieces import cut_at_pauses
from vbe.utility.words import normalise

TINY = "openai/whisper-tiny"
SECOND = 16_000
NEEDS_INT8 = pytest.mark.skipif(integer_precision() != "int8", reason="this processor has no VNNI")


@pytest.fixture(scope="module")
def tiny():
    return pickle.loads(pickle.dumps(Whisper("tiny", device="cpu")))


@pytest.fixture(scope="module")
def small():
    return Whisper()


@pytest.fixture(scope="module")
def stock():
    folder = hub_folder(
        TINY,
        [
            *Whisper.weights.files,
            "generation_config.json",
            "preprocessor_config.json",
            "tokenizer.json",
            "tokenizer_config.json",
        ],
    )
    return WhisperForConditionalGeneration.from_pretrained(folder), WhisperProcessor.from_pretrained(folder)


@pytest.fixture
def without_bfloat16(monkeypatch):
    monkeypatch.setattr(whisper, "fastest_precision", lambda device: "float32")


def edits(references, hypotheses):
    return jiwer.process_words(
        *([normalise(str(t), "en") for t in texts] for texts in (references, hypotheses))
    )


def test_whisper_small_keeps_the_reference_error_rate(small, clips, said, reference):
    ids, expected = sorted(clips, key=lambda name: len(clips[name])), reference["whisper_small"]
    batches = [[clips[name] for name in ids[start : start + 8]] for start in range(0, len(ids), 8)]
    with ThreadPoolExecutor(2) as pool:
        ours = [text for texts in pool.map(small.extract, batches) for text in texts]
    assert len(ours) == 80 and ours[0].shape == () and ours[0].dtype.kind == "U"
    assert edits([said[name] for name in ids], ours).wer == pytest.approx(expected["wer"], abs=0.003)
    assert edits([expected["transcripts"][name] for name in ids], ours).wer <= 0.01


@pytest.mark.parametrize("model", ["tiny", "small"])
def test_no_text_is_invented_on_silence_noise_or_a_tone(model, request):
    noise = np.random.default_rng(1).normal(0, 0.1, 2 * SECOND)
    waves = [noise * 0, noise, noise / 1000, noise[:1], 0.3 * np.sin(np.arange(2 * SECOND) / 3)]
    assert request.getfixturevalue(model).extract(waves) == [""] * len(waves)


@pytest.mark.parametrize(("machine", "language"), [("x86_64", "en"), ("aarch64", "en"), ("x86_64", "de")])
def test_float32_gives_what_transformers_gives(
    stock, parity_files, without_bfloat16, monkeypatch, machine, language
):
    monkeypatch.setattr("platform.machine", lambda: machine)
    files = [file for group in parity_files for file in group[:1]]
    (model, processor), waves = stock, [load_audio(Utterance("", "", file)) for file in files]
    features = processor(waves, sampling_rate=SECOND, return_tensors="pt").input_features
    tokens = model.generate(features, language=language, task="transcribe")
    monkeypatch.setenv("VBE_FLOAT32", "1" * (language == "de"))
    ours = Whisper("tiny", language, "cpu")
    assert "failed" not in ours.card.engine
    assert ours.extract(waves) == [
        t.strip() for t in processor.batch_decode(tokens, skip_special_tokens=True)
    ]
    with torch.inference_mode():
        frames = ours.network._network.encode(waves[0]).frames
        assert torch.allclose(frames, model.get_encoder()(features[:1]).last_hidden_state, atol=0.02)


@torch.inference_mode()
def test_thinned_padding_gives_nearly_the_probabilities_of_the_whole_window(small, clips, monkeypatch):
    transcriber, wave = small.network, clips["1284-1180-0003"]
    network, speech = transcriber._network, len(wave) // 320
    thinned = network.encode(wave)
    monkeypatch.setattr(network, "thin", False)
    whole = network.encode(wave)
    assert thinned.frames.shape[1] < whole.frames.shape[1] / 2
    prompt = transcriber._tokenizer.sot_sequence_including_notimestamps
    tokens = torch.tensor([[*prompt, *transcriber._decode([whole], False)[0].tokens]])
    cut = Encoding(thinned.frames[:, :speech], thinned.log_counts[:speech], thinned.seconds)
    exact, near, far = (
        network.logits(network.read(tokens, 0, [encoding], {}))[0, 3:].log_softmax(-1)
        for encoding in (whole, thinned, cut)
    )
    divergence = partial(kl_div, target=exact, reduction="batchmean", log_target=True)
    assert divergence(near) < 0.002 < divergence(far)


@pytest.mark.parametrize(("model", "seconds", "wer"), [("small", 35, 0.1), ("tiny", 70, 0.2)])
def test_a_long_clip_is_heard_in_full(join, said, request, model, seconds, wer):
    """The speaker changes often in these, and a single pass over each piece skips whole sentences."""
    ids, wave = join(seconds)
    heard = str(request.getfixturevalue(model).extract([wave])[0])
    counts = edits([" ".join(said[name] for name in ids)], [heard])
    assert counts.wer < wer and counts.deletions <= 4
    assert normalise(heard, "en").split()[-1] == normalise(said[ids[-1]], "en").split()[-1]


def test_speech_after_a_long_silence_is_heard_and_nothing_else(tiny, clips):
    wave = np.concatenate([np.zeros(40 * SECOND, np.float32), clips["1089-134691-0000"]])
    assert normalise(str(tiny.extract([wave])[0]), "en") == "he could wait no longer"


@pytest.mark.parametrize("path", ["fastest", "float32", f"float32+{integer_precision()}"])
def test_not_even_the_rounding_depends_on_neighbours(tiny, clips, path):
    transcriber = tiny.network if path == "fastest" else tiny.build(path)
    with torch.inference_mode():
        encodings = [transcriber._network.encode(wave) for wave in list(clips.values())[:3]]
        alone = [transcriber._decode([encoding], False)[0] for encoding in encodings]
        assert transcriber._decode(encodings[::-1], False)[::-1] == alone


@NEEDS_INT8
def test_one_huge_channel_leaves_int8_digits_for_the_others():
    random = torch.Generator().manual_seed(0)
    weight, x = torch.randn(64, 256, generator=random), torch.randn(8, 256, generator=random)
    x[:, 5], weight[:, 5], x[0] = 60, 0, 0
    expected = x @ weight.T + 1
    assert (Int8Linear(weight, torch.ones(64))(x) - expected).std() < 0.04 * expected.std()  # unmixed, 0.14


@NEEDS_INT8
def test_seven_bit_weights_do_not_overflow_without_vnni():
    code = (
        "import torch; from vbe.models.products import Int8Linear\n"
        "x = torch.zeros(16, 64); x[:, ::32] = 1  # rotated, every channel is at its largest\n"
        "print(*(Int8Linear(x, None, bits)(x).mean().round(decimals=2).item() for bits in (7, 8)))"
    )
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    seven, eight = map(float, subprocess.check_output([sys.executable, "-c", code], env=capped).split())
    assert seven == 2 != eight


@torch.inference_mode()
def test_a_gpus_way_of_attending_to_all_windows_at_once_gives_the_same(tiny, clips, monkeypatch):
    transcriber = tiny.build("float32")
    encodings = [transcriber._network.encode(w, thin=True) for w in list(clips.values())[:2]]
    expected = transcriber._decode(encodings, False)
    monkeypatch.setattr(AudioAttention, "_one_by_one", AudioAttention._all_at_once)
    for found, one in zip(transcriber._decode(encodings, False), expected, strict=True):
        assert found.log_probabilities == pytest.approx(one.log_probabilities, abs=1e-3)


def test_the_compiled_softmax_is_as_true_as_bfloat16_allows():
    scores = (torch.randn(9, 333, generator=torch.Generator().manual_seed(0)) * 9).bfloat16()
    scores[0], scores[1], scores[2, 5:] = scores[0] - 300, scores[1] + 300, -torch.inf
    expected = scores.double().softmax(-1)
    assert torch.allclose(softmax(scores).double(), expected, rtol=0.005, atol=1e-20)


def test_a_fault_of_the_device_is_not_blamed_on_the_file(tiny, monkeypatch):
    def full(*arguments, **options):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(torch.Tensor, "to", full)
    with pytest.raises(torch.OutOfMemoryError):
        tiny.build("float32")


def test_transcripts_keep_their_order_across_groups_and_threads(tiny, clips):
    waves = list(clips.values())[:9]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(tiny.extract, [waves[:5], waves[5:]])
    assert first + second == tiny.extract(waves)


@pytest.mark.parametrize(
    ("tokens", "kept"),
    [
        ([1, 2, *[7] * 400], [1, 2, 7]),
        ([1, *[5, 6, 7] * 100], [1, 5, 6, 7]),
        (list(range(30)) * 10, list(range(30))),
        (list(range(400)), list(range(100))),  # counting on and on
        ([1, *[7, 8] * 20, 2], None),
        (list(range(12)) * 4, None),
        ([*range(80), 7, 8, 7, 8, 7, 8], None),
    ],
)
def test_text_that_outruns_its_audio_is_ended_but_a_repetition_is_kept(tokens, kept):
    hypothesis = Hypothesis(seconds=5.25, english=True, no_speech=0, end_token=1000)
    for token in tokens:
        if not hypothesis.finished:
            hypothesis.add(token, -0.1)
    assert (hypothesis.text, hypothesis.finished) == (kept or tokens, kept is not None)


@given(st.integers(1, 300 * SECOND))
def test_pieces_cover_the_wave_and_fit_the_window(samples):
    wave = np.linspace(0, 1, samples, dtype=np.float32)[:: 1 if samples % 2 else -1]
    pieces = cut_at_pauses(wave)
    assert np.array_equal(np.concatenate(pieces), wave)
    assert all(min(samples, 5 * SECOND) <= len(piece) <= 30 * SECOND for piece in pieces)
    assert (len(pieces) == 1) == (samples <= 30 * SECOND)


def test_the_cut_falls_in_a_pause():
    wave = np.ones(35 * SECOND, np.float32)
    wave[20 * SECOND : 21 * SECOND] = 0
    assert 20 * SECOND < len(cut_at_pauses(wave)[0]) < 21 * SECOND


@given(st.integers(1, 30 * SECOND))
def test_thinning_keeps_all_speech_and_accounts_for_every_frame(samples):
    _, positions, counts = thinned_window(samples)
    speech = samples // 320
    assert positions[:speech].tolist() == list(range(speech)) and positions[-1] == 1499
    assert counts.sum() == 1500 and counts.min() == 1 and (positions.diff() > 0).all()


def test_the_card_tells_models_languages_and_precisions_apart(tiny, small, without_bfloat16):
    assert (small.card.source, tiny.card.engine) == ("openai/whisper-small", "torch-cpu")
    assert small.card.engine == "torch-cpu" and small.card.precision.endswith(integer_precision())
    assert "thinned" in small.card.recipe and "whole" in tiny.card.recipe
    assert Whisper("tiny", "de").card.key != Whisper("tiny", "en").card.key
    assert Whisper("tiny").card.precision == "float32"


@pytest.mark.parametrize("language", ["klingon", "English", "", "yue"])
def test_a_language_that_the_model_lacks_is_refused(language):
    with pytest.raises(InputError, match=repr(language)):
        Whisper("tiny", language)


def test_a_local_folder_works_and_a_damaged_one_is_named(tiny, clips, tmp_path):
    for name in Whisper.weights.files:
        shutil.copyfile(hub_folder(TINY, Whisper.weights.files) / name, tmp_path / name)
    waves, local = list(clips.values())[:1], Whisper(str(tmp_path), device="cpu")
    assert local.extract(waves) == tiny.extract(waves) and local.card.source == tmp_path.name
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(ModelUnavailable, match=r"model\.safetensors is damaged"):
        Whisper(str(tmp_path)).extract(waves)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "wav2vec2"}))
    with pytest.raises(ModelUnavailable, match="does not describe a Whisper model"):
        Whisper(str(tmp_path))


def test_making_the_models_imports_no_model_library(tiny, data):
    code = (
        "import sys; from vbe.utility.whisper import Whisper; from vbe.utility.nisqa import Nisqa\n"
        "Whisper('tiny', device='cpu'), Nisqa(sys.argv[1], 'cpu')\n"
        "print({'torch', 'transformers', 'librosa', 'numba'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, data / "nisqa" / "nisqa.tar"]).strip()
        == b"set()"
    )
