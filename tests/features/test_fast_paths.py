import pickle

import numpy as np
import pytest
import torch

from benchmarks import peers
from vbe.features.registry import load_feature
from vbe.features.speechbrain import speedups
from vbe.models import fast_paths, products
from vbe.utility import whisper

pytestmark = pytest.mark.usefixtures("cold_home")


@pytest.fixture(scope="module")
def waves():
    return fast_paths.sample_waves()


@pytest.fixture(scope="module")
def spec(tmp_path_factory, waves):
    folder = tmp_path_factory.mktemp("ecapa")
    peers.write_random_model(folder, peers.ecapa_yaml(channels=64), waves)
    return f"ecapa={folder}"


@pytest.fixture
def stock(spec, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("VBE_FLOAT32", "1")
        return load_feature(spec, "cpu")


def test_a_path_that_differs_a_little_is_not_used_and_the_card_says_so(spec, monkeypatch):
    def drifting(network, speed_up=speedups.speed_up):
        network.embedding_model.fc.conv.weight *= 1.005
        return speed_up(network)

    monkeypatch.setattr(speedups, "speed_up", drifting)
    assert (
        load_feature(spec, "cpu").card.engine == "torch-cpu with stock layers after float32 failed the check"
    )


def test_a_path_that_differs_gives_way_to_the_next(monkeypatch):
    monkeypatch.setattr(whisper, "fastest_precision", lambda device: "float32+int8")
    monkeypatch.setattr(products, "Int8Linear", lambda w, bias, _: products.Linear(0.9 * w, bias))
    card = whisper.Whisper("tiny", device="cpu").card
    assert (card.engine, card.precision) == ("torch-cpu after float32+int8 failed the check", "float32")


def test_without_a_private_operator_the_stock_layers_serve(spec, stock, waves, monkeypatch):
    monkeypatch.setattr(products, "_has_onednn", lambda device: True)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    fallen = load_feature(spec, "cpu")
    assert stock.card.engine == "torch-cpu with stock layers"
    assert fallen.card.engine.startswith(stock.card.engine) and "float32 failed" in fallen.card.engine
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fallen)).extract(waves), stock.extract(waves))


def test_the_check_is_made_once_for_given_libraries(spec, cold_home, monkeypatch):
    checks, sample = [], fast_paths.sample_waves
    monkeypatch.setattr(fast_paths, "sample_waves", lambda: checks.append(None) or sample())
    first = load_feature(spec, "cpu").card
    assert load_feature(spec, "cpu").card == first and len(checks) == 1
    [verdict] = (cold_home / "models" / "checks").iterdir()
    verdict.write_bytes(b"\xff damaged")
    assert load_feature(spec, "cpu").card == first and len(checks) == 2
    monkeypatch.setattr(fast_paths, "library_versions", lambda: {"torch": "another"})
    assert load_feature(spec, "cpu").card == first and len(checks) == 3


def test_a_speech_encoders_fast_path_gives_its_stock_vectors(waves, monkeypatch):
    fast = load_feature("encoder", "cpu")
    monkeypatch.setenv("VBE_FLOAT32", "1")
    assert (fast.card.engine, fast.card.precision) == ("torch-cpu", "float32")
    np.testing.assert_allclose(fast.extract(waves), load_feature("encoder", "cpu").extract(waves), atol=1e-4)
