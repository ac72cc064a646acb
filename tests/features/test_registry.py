import subprocess
import sys

import pytest
import torch

from vbe.cores import cores
from vbe.errors import InputError
from vbe.features.registry import FEATURES, feature_weights, load_feature
from vbe.features.speechbrain.networks import build_ecapa, build_xvector
from vbe.models.device import has_native_bf16, resolve_device


@pytest.mark.parametrize("spec", ["dvektor", "", "no/such/attacker", "x" * 5000])
def test_an_unknown_feature_lists_the_known(spec):
    with pytest.raises(InputError, match=", ".join(FEATURES)):
        load_feature(spec)


def test_an_empty_source_is_not_taken_for_the_default():
    with pytest.raises(InputError, match="names no source"):
        load_feature("dvector=")


def test_making_features_imports_no_model_library_once_they_are_checked(tmp_path):
    for name, network in (("ecapa", build_ecapa([16] * 4 + [48])), ("xvector", build_xvector([16] * 5))):
        (tmp_path / name).mkdir()
        torch.save(network.embedding_model.state_dict(), tmp_path / name / "embedding_model.ckpt")
        load_feature(f"{name}={tmp_path / name}", "cpu")
    script = f"""
import sys, vbe.models.extraction
from vbe.features.registry import load_feature
for spec in ("dvector", "f0", "ecapa={tmp_path}/ecapa", "xvector={tmp_path}/xvector"):
    load_feature(spec, "cpu")
print(sorted({{"torch", "numba", "librosa", "speechbrain", "distributed"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_every_feature_says_where_its_weights_come_from():
    weights = feature_weights()
    assert list(weights) == list(FEATURES)
    assert weights["dvector"].present()
    assert "speechbrain/spkrec-ecapa-voxceleb" in weights["ecapa"].how_to_get


@pytest.mark.parametrize("device", ["gpu", "cuda:x", "cuda:99", ""])
def test_a_device_that_is_not_here_is_refused(device):
    with pytest.raises(InputError, match="auto"):
        resolve_device(device)


def test_the_environment_sets_cores_and_precision(monkeypatch):
    monkeypatch.setenv("CPU_CORES", "37")
    monkeypatch.setenv("VBE_FLOAT32", "1")
    assert (cores(), has_native_bf16()) == (37, False)
    monkeypatch.setenv("CPU_CORES", "0")
    assert cores() >= 1
