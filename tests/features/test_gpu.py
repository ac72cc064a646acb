"""On a real GPU, where there is one, every model gives what it gives on the CPU."""

import numpy as np
import pytest
import torch

from benchmarks import peers
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance
from vbe.errors import VbeError
from vbe.features.registry import load_feature
from vbe.models.extraction import extract
from vbe.models.torch_settings import borrowing_torch
from vbe.utility.mos import LevelledNisqa
from vbe.utility.whisper import Whisper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
YAML = {"ecapa": peers.ecapa_yaml(), "xvector": peers.xvector_yaml()}


@pytest.fixture(scope="module")
def waves(parity_files):
    return [load_audio(Utterance("", "", file)) for group in parity_files for file in group[:10]]


def on_both(load, waves):
    models = load("cuda"), load("cpu")
    assert models[0].card.engine == "torch-cuda"
    with borrowing_torch():
        return (np.array(model.extract(waves)) for model in models)


@pytest.mark.parametrize("name", ["ecapa", "xvector", "dvector", "encoder", "accent", "rhythm", "phone"])
def test_a_feature_gives_the_vectors_of_the_cpu(name, waves, tmp_path):
    if name in YAML:
        peers.write_random_model(tmp_path, YAML[name], waves)
    spec = f"{name}={tmp_path}" if name in YAML else name
    gpu, cpu = on_both(lambda device: load_feature(spec, device), waves)
    assert np.square(gpu - cpu).mean() < 1e-6 * cpu.var(axis=0).mean()


def test_nisqa_gives_the_scores_of_the_cpu(waves, data):
    gpu, cpu = on_both(lambda device: LevelledNisqa(str(data / "nisqa" / "nisqa.tar"), device), waves)
    np.testing.assert_allclose(gpu, cpu, atol=1e-3)


def test_whisper_gives_the_words_of_the_cpu_whatever_the_neighbours(waves, monkeypatch):
    monkeypatch.setattr("vbe.utility.whisper.fastest_precision", lambda device: "float32")
    waves = [*waves, np.concatenate(waves[:8])]
    gpu, cpu = on_both(lambda device: Whisper("tiny", device=device), waves)
    assert gpu.tolist() == cpu.tolist()
    with borrowing_torch():
        assert Whisper("tiny", device="cuda").extract(waves[3:4]) == [gpu[3]]


def test_a_full_gpu_is_named_as_the_cause(spoken, cold_home):
    model = Whisper("tiny", device="cuda")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-4)
    try:
        with pytest.raises(VbeError, match="GPU memory"):
            extract(model, spoken)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
