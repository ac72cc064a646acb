import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from filelock import FileLock

import vbe
from tests.made import cli, vectors, vectors_file
from vbe.jobs import queue, worker
from vbe.store import database as storage
from vbe.store import snapshots
from vbe.store.runs import Visitor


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


def full(*_):
    raise OSError("No space left")


def holders(text, *folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if text.encode() in file.read_bytes()]


def test_every_change_survives_a_wiped_disk(mount, wipe, tmp_path):
    for count in range(snapshots.KEPT):
        vbe.rename_run(1, f"name {count}")
    assert len(contents(mount)) == snapshots.KEPT
    wipe()
    assert names() == ["second", "name 4"]
    assert vbe.recompute_run(2) == vbe.get_run(2).metrics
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
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "_copy", full)
        vbe.rename_run(1, "kept")
    assert "No space left" in caplog.text
    vbe.publish_run(2)
    wipe()
    assert names() == ["second", "kept"]


def voiceprints(folder):
    """How many copies of the runs' embeddings a folder holds."""
    one = vectors()["embedding"][40].tobytes()
    return sum(file.read_bytes().count(one) for file in folder.rglob("*") if file.is_file())


def test_evidence_is_copied_once_privately_and_goes_with_its_run(mount, wipe, tmp_path):
    written = {file: file.stat().st_mtime_ns for file in mount.glob("evidence/*")}
    vbe.rename_run(1, "renamed")
    assert voiceprints(mount) == 2
    assert written == {file: file.stat().st_mtime_ns for file in mount.glob("evidence/*")}
    assert {file.stat().st_mode & 0o077 for file in mount.rglob("*.*")} == {0}
    vbe.delete_run(2)
    assert voiceprints(mount) == 1
    max(mount.glob("*.sqlite")).unlink()  # the deletion's own snapshot never arrived
    wipe()
    assert names() == ["renamed"]
    assert vbe.evaluate_embeddings(tmp_path / "v.npz").id == 3


def test_a_snapshot_whose_evidence_never_arrived_gives_way(mount, wipe, caplog):
    next(mount.glob("evidence/2-*")).unlink()
    wipe()
    assert names() == ["first"]
    assert "are lost" in caplog.text


def test_damaged_evidence_stops_a_restore_until_its_run_is_given_up(mount, wipe):
    pack = next(mount.glob("evidence/1-*"))
    pack.write_bytes(pack.read_bytes()[:-1])
    wipe()
    with pytest.raises(vbe.VbeError, match="give up run 1") as refusal:
        names()
    (mount / str(refusal.value).split()[-1].removesuffix(".")).touch()
    assert names() == ["second"]


def test_an_older_database_put_in_place_deletes_no_evidence(mount, cold_home):
    storage.database().engine.dispose()
    shutil.copy(min(mount.glob("*.sqlite")), cold_home / "vbe.sqlite")
    vbe.rename_run(1, "x")
    assert voiceprints(mount) == 2


def test_a_whole_database_is_a_snapshot_too(mount, cold_home, wipe, tmp_path):
    whole, newest = tmp_path / "whole", max(mount.glob("*.sqlite"))
    with closing(sqlite3.connect(cold_home / "vbe.sqlite")) as live, closing(sqlite3.connect(whole)) as copy:
        live.backup(copy)
    whole.rename(mount / f"{newest.stem[:-16]}{snapshots._hash(whole)}.sqlite")
    newest.unlink()
    shutil.rmtree(mount / "evidence")
    wipe()
    assert vbe.recompute_run(2) == vbe.get_run(2).metrics


def test_an_emptied_database_file_is_restored_whatever_lies_beside_it(mount, cold_home, wipe, tmp_path):
    disk = shutil.copytree(cold_home, tmp_path / "new-disk")
    (disk / "vbe.sqlite").write_bytes(b"")
    wipe()
    assert names() == ["second", "first"]


def test_a_snapshot_under_way_does_not_hold_up_a_new_reader(mount, cold_home):
    storage._open.cache_clear()
    with ThreadPoolExecutor() as pool, FileLock(cold_home / "snapshot.lock"):
        assert pool.submit(names).result(timeout=10) == ["second", "first"]


def test_a_deleted_benchmarks_speech_leaves_the_snapshots(mount, cold_home):
    shutil.rmtree(cold_home / "benchmarks/abc")
    vbe.rename_run(1, "x")
    assert not list(mount.glob("benchmarks/*"))


def test_a_home_may_have_any_name(mount, wipe, tmp_path, monkeypatch):
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "a?mode=ro#%41 é \udce9"))
    vbe.rename_run(1, "x")
    wipe()
    assert names() == ["second", "x"]


def test_a_deleted_runs_name_and_speakers_leave_its_job_and_every_snapshot(mount, cold_home, wipe, tmp_path):
    made = vectors()
    made["speaker"] = np.array(["Lonely Lou", *made["speaker"][1:]])  # left out, so named in a note
    np.savez(tmp_path / "Secret File.npz", **made)
    uploads = {"embeddings": [tmp_path / "Secret File.npz"]}
    job = queue.submit("embeddings", Visitor("ann"), name="Secret Name", uploads=uploads)
    worker.run_next()
    assert holders("Secret Name", mount)
    assert "Lonely Lou" in str(queue.get_job(job, Visitor("ann")).notes)
    vbe.delete_run(3)
    for text in ("Secret", "Lonely Lou"):
        assert holders(text, mount, cold_home) == []
    wipe()
    assert names() == ["second", "first"]


def test_a_process_without_the_variable_deletes_from_the_snapshots_too(mount, wipe, monkeypatch):
    with monkeypatch.context() as unset:
        unset.delenv("VBE_SNAPSHOTS")
        vbe.delete_run(2)
    assert voiceprints(mount) == 1
    wipe()
    assert names() == ["first"]


def test_nothing_is_deleted_while_the_snapshots_cannot_be_found(mount, cold_home, tmp_path, monkeypatch):
    monkeypatch.delenv("VBE_SNAPSHOTS")
    before = contents(mount)
    monkeypatch.setenv("VBE_HOME", str(shutil.copytree(cold_home, tmp_path / "copy")))
    vbe.rename_run(1, "only in the copy")
    with pytest.raises(vbe.VbeError, match="set VBE_SNAPSHOTS"):
        vbe.delete_run(2)
    assert (len(names()), contents(mount)) == (2, before)


def test_a_job_that_a_restart_would_lose_does_not_report_success(mount, wipe, tmp_path, monkeypatch):
    def submit():
        uploads = {"embeddings": [vectors_file(tmp_path / "v.npz")]}
        return queue.submit("embeddings", Visitor("ann"), name="third", uploads=uploads)

    job = submit()
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "_copy", full)
        worker.run_next()
        ended = queue.get_job(job, Visitor("ann"))
        assert (ended.state, "No space left" in ended.error) == ("failed", True)
        with pytest.raises(vbe.InputError, match="Nothing can be submitted"):
            submit()
        with pytest.raises(vbe.InputError, match="could bring it back"):
            vbe.delete_run(1)
    submit()
    assert holders("first", mount) == []
    wipe()
    assert names() == ["third", "second"]
