import os

import pytest

import vbe
from tests.made import cli, vectors_file
from vbe.runs import snapshots


@pytest.fixture
def mount(cold_home, tmp_path, monkeypatch):
    """A folder holding the snapshots of a store with two runs."""
    (tmp_path / "mount").mkdir()
    monkeypatch.setenv("VBE_SNAPSHOTS", str(tmp_path / "mount"))
    (cold_home / "benchmarks/abc").mkdir(parents=True)
    (cold_home / "benchmarks/abc/pack.zip").write_text("audio")
    for name in ("first", "second"):
        vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz"), name=name)
    return tmp_path / "mount"


@pytest.fixture
def wipe(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("VBE_HOME", str(tmp_path / "new-disk"))


def names():
    return [run.name for run in vbe.list_runs()[0]]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.sqlite")}


def test_every_change_survives_a_wiped_disk(mount, wipe, tmp_path):
    for count in range(snapshots.KEPT):
        vbe.rename_run(1, f"name {count}")
    assert len(contents(mount)) == snapshots.KEPT
    wipe()
    assert names() == ["second", "name 4"]
    assert (tmp_path / "new-disk/benchmarks/abc/pack.zip").read_text() == "audio"


def test_a_damaged_snapshot_gives_way_to_the_one_before(mount, wipe):
    newest = max(mount.glob("*.sqlite"))
    newest.write_bytes(newest.read_bytes()[:-100])
    wipe()
    assert names() == ["first"]


def test_a_failed_restore_stops_and_overwrites_nothing(mount, wipe):
    good = contents(mount)
    for file in mount.glob("*.sqlite"):
        file.write_bytes(b"half uploaded")
    wipe()
    for _ in range(2):
        with pytest.raises(vbe.VbeError, match="damaged"):
            names()
    assert set(contents(mount).values()) == {b"half uploaded"}
    for name, content in good.items():
        (mount / name).write_bytes(content)
    assert names() == ["second", "first"]


def test_a_store_begun_without_the_mount_cannot_replace_its_snapshots(mount, wipe, tmp_path, monkeypatch):
    good = contents(mount)
    wipe()
    with monkeypatch.context() as unmounted:
        unmounted.delenv("VBE_SNAPSHOTS")
        vbe.evaluate_embeddings(tmp_path / "v.npz")
    with pytest.raises(vbe.VbeError, match="another store"):
        vbe.rename_run(1, "x")
    assert contents(mount) == good


def test_a_stale_store_cannot_bury_newer_snapshots(mount, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("VBE_HOME", str(tmp_path / "second"))
        vbe.evaluate_embeddings(tmp_path / "v.npz", name="third")
    newer = contents(mount)
    with pytest.raises(vbe.VbeError, match="newer ones"):
        vbe.rename_run(1, "x")
    assert contents(mount) == newer
    assert names() == ["second", "first"]


def test_a_store_made_afresh_in_the_same_home_is_another_store(mount, cold_home, tmp_path):
    for file in cold_home.glob("vbe.sqlite*"):
        file.unlink()
    assert cli("runs", "list", env=os.environ | {"VBE_SNAPSHOTS": ""}).returncode == 0
    assert "another store" in cli("runs", "list").stderr


def test_a_failed_snapshot_does_not_undo_the_change(mount, wipe, monkeypatch, caplog):
    def full(*_):
        raise OSError("No space left")

    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "_copy", full)
        vbe.rename_run(1, "kept")
    assert "No space left" in caplog.text
    vbe.publish_run(2)
    wipe()
    assert names() == ["second", "kept"]
