"""The default verifiers at once, from checkpoints that lie in the hub's cache as the published ones would."""

import numpy as np
import pytest
from huggingface_hub import constants

import vbe
from benchmarks import peers
from tests.made import voices, written
from vbe.corpus.audio import load_audio
from vbe.corpus.opening import opened
from vbe.corpus.records import VerifierScores
from vbe.features.registry import feature_weights
from vbe.jobs import queue, worker
from vbe.limits import DESKTOP
from vbe.progress import SILENT
from vbe.store.runs import HOST
from vbe.tracks.evidence import Threshold

VERIFIERS = ("ecapa", "xvector", "dvector")


@pytest.fixture
def versions(cold_home, tmp_path, monkeypatch):
    with opened({"clean": voices(tmp_path / "sample", 4, 6)}, None, DESKTOP, SILENT) as found:
        clean = {u.id: load_audio(u)[:32_000] for u in found["clean"].utterances}
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for name, yaml in (("ecapa", peers.ecapa_yaml(channels=64)), ("xvector", peers.xvector_yaml())):
        model = tmp_path / "hub" / f"models--{feature_weights()[name].source.replace('/', '--')}"
        peers.write_random_model(model / "snapshots" / ("c" * 40), yaml, [*clean.values()][::3])
        (model / "refs").mkdir()
        (model / "refs" / "main").write_text("c" * 40)
    noise = np.random.default_rng(0).normal(size=32_000).astype("f4")
    return {
        version: str(
            written(
                {key: wave + level * noise[: len(wave)] for key, wave in clean.items()}, tmp_path / version
            )
        )
        for version, level in (("clean", 0), ("protected", 0.05), ("purified", 0.002))
    }


def run(versions, threshold="", features=None):
    settings = vbe.Settings(features=features, utility=[])
    job = queue.submit(
        "purification", HOST, name="x", paths=versions, options={"threshold": threshold}, settings=settings
    )
    worker.run_next()
    ended = queue.get_job(job, HOST)
    assert ended.error is None
    return vbe.get_run(ended.run_ids[0]), vbe.get_evidence(ended.run_ids[0])


def test_each_verifier_judges_as_it_would_alone_and_at_its_own_threshold(versions):
    together, evidence = run(versions)
    assert (set(together.provenance["models"]), together.unavailable) == (set(VERIFIERS), {})
    cuts = {name: evidence.get(Threshold, name).value for name in VERIFIERS}
    assert len(set(cuts.values())) == 3
    rates = []
    for name in VERIFIERS:
        alone, own = run(versions, features=name)
        scores = own.get(VerifierScores, name)
        assert np.array_equal(scores.purified, evidence.get(VerifierScores, name).purified)
        rates.append(np.mean(scores.purified[scores.protected < cuts[name]] >= cuts[name]))
        assert together.metric(name, "purified", "arr") == alone.metric(name, "purified", "arr")
        assert together.metric(name, "purified", "arr").value == pytest.approx(rates[-1])
    assert together.metric("mean", "purified", "arr").value == pytest.approx(np.mean(rates))

    lower = {name: round(cuts[name] - 0.01, 3) for name in ("ecapa", "dvector")}
    _, given = run(versions, ",".join(f"{name}={cut}" for name, cut in lower.items()))
    assert {name: one.value for (name,), one in given.all(Threshold).items()} == lower
