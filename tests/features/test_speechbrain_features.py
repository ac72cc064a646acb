import shutil
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from benchmarks import peers
from vbe.errors import InputError, ModelUnavailable
from vbe.features.registry import load_feature

CHECKPOINT = "embedding_model.ckpt"


@pytest.fixture(scope="module")
def models(tmp_path_factory, varied_waves):
    """Random weights in the published layout."""
    root = tmp_path_factory.mktemp("speechbrain")
    peers.write_random_model(root / "ecapa", peers.ecapa_yaml(channels=256), varied_waves)
    peers.write_random_model(root / "xvector", peers.xvector_yaml(), varied_waves)
    return root


@pytest.fixture(scope="module", params=["ecapa", "xvector"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def expected(models, name, varied_waves):
    encoder = peers.speechbrain_encoder(models / name)
    return torch.cat([encoder.encode_batch(torch.tensor(wave))[0] for wave in varied_waves])


@pytest.mark.parametrize("stock", ["", "1"])
def test_agrees_with_speechbrains_own_loader(models, name, varied_waves, expected, stock, monkeypatch):
    monkeypatch.setenv("VBE_FLOAT32", stock)
    feature = load_feature(f"{name}={models / name}", "cpu")
    assert "failed" not in feature.card.engine
    ours = torch.tensor(np.array(feature.extract(varied_waves)))
    centre = expected.mean(dim=0)  # what all clips share would flatter the cosine
    assert torch.cosine_similarity(ours, expected).min() >= 0.99999
    assert torch.cosine_similarity(ours - centre, expected - centre).min() >= 0.99999
    np.testing.assert_allclose(ours.norm(dim=1), expected.norm(dim=1), rtol=0.02)


def test_the_same_wave_always_gives_the_same_vector(models, name, varied_waves):
    feature = load_feature(f"{name}={models / name}", "cpu")
    shortest_allowed = varied_waves[0][8000:12_000]
    [alone] = feature.extract([shortest_allowed])
    assert np.array_equal(feature.extract([varied_waves[1], shortest_allowed])[1], alone)


def test_the_card_tells_weights_and_paths_apart(models, monkeypatch):
    fast, other = (load_feature(f"{name}={models / name}", "cpu").card for name in ("ecapa", "xvector"))
    monkeypatch.setenv("VBE_FLOAT32", "1")
    stock = load_feature(f"ecapa={models / 'ecapa'}", "cpu").card
    assert (fast.source, fast.precision, stock.precision) == ("ecapa", "float32", "float32")
    assert fast.revision != other.revision and fast.key != stock.key


@pytest.mark.parametrize("names", [("9", "10"), ("2024-01-01+23-00-00+00", "2024-01-02+01-00-00+00")])
def test_a_training_run_gives_its_last_checkpoint(models, tmp_path, names):
    for name in names:
        (tmp_path / f"CKPT+{name}").symlink_to(models / "ecapa")
        assert load_feature(f"ecapa={tmp_path}").checkpoint == tmp_path / f"CKPT+{name}" / CHECKPOINT
        assert load_feature(str(tmp_path)).checkpoint.parent.name == f"CKPT+{name}"


@pytest.mark.parametrize("sign", ["WavLM-Large.pt", "CKPT+1/WavLM-Large.pt", "hyperparams.yaml"])
def test_a_2026_attacker_is_told_how_to_be_used(tmp_path, sign):
    (tmp_path / "CKPT+1").mkdir()
    (tmp_path / "CKPT+1" / CHECKPOINT).touch()
    (tmp_path / sign).write_text("pretrained_wavlm_model: exp/WavLM-Large.pt")
    for spec in (str(tmp_path), f"ecapa={tmp_path}", str(tmp_path / "CKPT+1")):
        with pytest.raises(InputError, match=r"2026 attacker.*--embeddings"):
            load_feature(spec)


def test_no_code_in_a_model_folder_runs(models, tmp_path, varied_waves):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return marker.mkdir, ()

    shutil.copy(models / "ecapa" / CHECKPOINT, tmp_path)
    (tmp_path / "hyperparams.yaml").write_text(f"{peers.ecapa_yaml()}a: !apply:os.mkdir [{marker}]")
    load_feature(f"ecapa={tmp_path}").extract(varied_waves[:1])
    torch.save({"weight": Payload()}, tmp_path / CHECKPOINT)
    with pytest.raises(ModelUnavailable, match="more than tensors"):
        load_feature(f"ecapa={tmp_path}").extract(varied_waves[:1])
    assert not marker.exists()


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("{n_mels: 80}", "{n_mels: 80, sample_rate: !ref <rate>}\nrate: 16000", None),
        ("neurons: 192", "neurons: 192, dilations: [1, 2, 3, 4, 1], activation: !name:torch.nn.ReLU ", None),
        ("{n_mels: 80}", "{n_mels: 80, sample_rate: !ref <rate>}\nrate: 8000", "sample_rate"),
        ("compute_features: !new", "mel_spectrogram: !new", "Fbank"),
        ("    std_norm: false\n", "", "std_norm"),
        ("neurons: 192", "neurons: 192, dilations: [1, 1, 1, 1, 1]", "dilations"),
        ("neurons: 192", "neurons: 192, activation: !name:torch.nn.GELU ", "activation"),
        ("{n_mels: 80}", "{n_fft: !ref <a>}\na: !ref <a>", "damaged"),
    ],
)
def test_settings_that_the_weights_do_not_show_must_be_ours(models, tmp_path, old, new, named):
    shutil.copy(models / "ecapa" / CHECKPOINT, tmp_path)
    assert old in peers.ecapa_yaml()
    (tmp_path / "hyperparams.yaml").write_text(peers.ecapa_yaml().replace(old, new))
    with pytest.raises(ModelUnavailable, match=named) if named else nullcontext():
        load_feature(f"ecapa={tmp_path}")


def test_a_wrong_or_cut_checkpoint_is_named(models, tmp_path, varied_waves):
    with pytest.raises(ModelUnavailable, match="another kind of network"):
        load_feature(f"ecapa={models / 'xvector'}").extract(varied_waves[:1])
    (tmp_path / CHECKPOINT).write_bytes((models / "ecapa" / CHECKPOINT).read_bytes()[:5000])
    with pytest.raises(ModelUnavailable, match="damaged"):
        load_feature(f"ecapa={tmp_path}").extract(varied_waves[:1])
