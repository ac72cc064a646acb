"""Files written by released versions. They never change, and every later version must pass these tests."""

import shutil
from pathlib import Path

import pytest

import vbe
from vbe.store.accounts import list_accounts
from vbe.store.bundles import disagreement

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "store", sorted([*HERE.glob("*.sqlite"), *HERE.glob("*.snapshots")]), ids=lambda path: path.name
)
def test_a_stored_database_opens_whole_and_recomputes(store, cold_home, tmp_path, monkeypatch):
    cold_home.mkdir()
    if store.is_dir():
        monkeypatch.setenv("VBE_SNAPSHOTS", str(shutil.copytree(store, tmp_path / "bucket")))
    else:
        shutil.copy(store, cold_home / "vbe.sqlite")
    summaries, total = vbe.list_runs()
    assert total == 6
    assert {(run.track, run.source) for run in summaries} == {
        ("privacy", "audio"),
        ("privacy", "embeddings"),
        ("privacy", "scores"),
        ("purification", "audio"),
        ("purification", "scores"),
    }
    for summary in summaries:
        run = vbe.get_run(summary.id)
        assert run.metrics
        assert disagreement(run.metrics, vbe.recompute_run(run.id)) is None
        assert run.track != "privacy" or {"cllr", "singling_out"} <= {m.metric for m in run.metrics}
        assert vbe.get_run(run.id) == run
        assert b"<table" in vbe.export_run(run.id, "html")[1]
    assert [entry.name for entry in vbe.get_board("small").entries] == ["unchanged"]
    assert list_accounts() == ["first-user"]


@pytest.mark.parametrize("bundle", sorted(HERE.glob("*.vbe.zip")), ids=lambda path: path.stem)
def test_a_stored_bundle_imports(bundle, cold_home):
    assert vbe.import_run(bundle).metric("embeddings", "lazy-informed", "reference_count").value == 5
