"""Kills, a full disk, rival processes and damaged files. `VBE_KILLS=20 pytest tests/faults` tries harder."""

import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import vbe
from tests.made import cli, vectors_file, voices

KILLS = int(os.environ.get("VBE_KILLS", 3))


def sound(home):
    return sqlite3.connect(home / "vbe.sqlite").execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("target", ["save", "migration", "snapshot", "restore", "worker"])
def test_a_kill_loses_no_finished_run_and_shows_no_half_run(cold_home, target, pytestconfig):
    command = [sys.executable, "-m", "tests.faults.crash", target, str(KILLS)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert done.stdout.strip() == str(KILLS), done.stderr


def test_a_killed_run_resumes_from_the_cache_and_mends_damaged_entries(cold_home, tmp_path, monkeypatch):
    speech = voices(tmp_path / "speech", 12, 10)
    arguments = ["privacy", speech, "--features", "f0", "--utility", "none", "--json"]

    def cached():
        """Entries larger than the audio check's are features."""
        return {
            file: file.stat().st_mtime_ns
            for file in cold_home.glob("cache/*/*/[!.]*")
            if file.stat().st_size > 500
        }

    with subprocess.Popen(
        [sys.executable, "-m", "vbe", *map(str, arguments)], stderr=subprocess.DEVNULL
    ) as run:
        while len(cached()) < 10:
            assert run.poll() is None
            time.sleep(0.005)
        run.kill()
    before = cached()
    assert len(before) < 120
    resumed = json.loads(cli(*arguments).stdout)
    assert resumed["id"] == 1
    assert before.items() < cached().items()

    chance = random.Random(0)
    for at, file in enumerate(chance.sample(sorted(cold_home.glob("cache/*/*/[!.]*")), 30)):
        content = bytearray(file.read_bytes())
        content[chance.randrange(len(content))] ^= 0x40
        file.write_bytes(content if at % 2 else content[: at * 3])
    assert json.loads(cli(*arguments).stdout)["metrics"] == resumed["metrics"]


def test_a_full_disk_is_one_sentence_and_loses_nothing(home, tmp_path):
    first = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz"))
    large = vectors_file(tmp_path / "large.npz", speakers=100, each=50)
    full = cli(
        "privacy",
        "--embeddings",
        large,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2),
    )
    assert full.returncode == 1
    assert "Traceback" not in full.stderr
    assert "disk" in full.stderr
    assert sound(home)
    assert [run.id for run in vbe.list_runs()[0]] == [first.id]
    assert cli("privacy", "--embeddings", large).returncode == 0


def test_processes_can_share_a_new_store(cold_home, tmp_path):
    path = vectors_file(tmp_path / "v.npz")
    with ThreadPoolExecutor(3) as pool:
        done = list(pool.map(lambda _: cli("privacy", "--embeddings", path, "--json"), range(3)))
    assert sorted(json.loads(one.stdout)["id"] for one in done) == [1, 2, 3]
    assert sound(cold_home)


def test_a_damaged_store_is_named_and_left_as_it_is(cold_home):
    cold_home.mkdir()
    (cold_home / "vbe.sqlite").write_bytes(b"not a database" * 100)
    done = cli("runs", "list")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert (cold_home / "vbe.sqlite").read_bytes() == b"not a database" * 100
