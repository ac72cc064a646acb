import json
import os
import subprocess
import sys

import pytest

import vbe
from tests.made import cli, vectors_file, voices
from vbe.baselines.purifiers import PURIFIERS
from vbe.store.accounts import key_holder

pytestmark = pytest.mark.usefixtures("home")


def imported_by(*arguments):
    done = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_and_vectors_import_nothing_heavy(tmp_path):
    assert not imported_by("--help") & {"numpy", "sqlalchemy"}
    modules = imported_by("privacy", "--embeddings", vectors_file(tmp_path / "v.npz"))
    assert "numpy" in modules
    assert not modules & {"torch", "librosa", "numba", "matplotlib", "gradio"}


def test_from_speech_to_history(tmp_path):
    speech, out = voices(tmp_path / "speech"), tmp_path / "out"
    assert cli("baseline", "mcadams", speech, out).returncode == 0
    evaluate = "privacy", out, "--original", speech, "--features", "dvector", "--utility", "none"
    done = cli(*evaluate, "--json", "--name", "[red]mine")
    run = json.loads(done.stdout)
    assert "4 speakers, 16 utterances" in done.stderr
    assert {"id", "track", "name", "warnings", "unavailable", "metrics"} <= set(run)
    assert set(run["metrics"][0]) == {"feature", "scenario", "subset", "metric", "value", "low", "high"}
    assert "torch" not in imported_by(*evaluate)  # everything is cached now

    assert "[red]mine" in cli("runs", "list").stdout
    assert json.loads(cli("runs", "show", 1, "--json").stdout) == run
    assert "picks the right speaker out of 4" in cli("runs", "show", 1).stdout
    assert "no clear difference" in cli("runs", "compare", 1, 2).stdout
    assert cli("runs", "export", 1, cwd=tmp_path).returncode == 0
    assert "exists" in cli("runs", "export", 1, cwd=tmp_path).stderr
    assert cli("runs", "delete", 1).returncode == 0
    assert cli("runs", "show", 1).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["privacy"], "Give one of"),
        (["privacy", "nowhere"], "nowhere"),
        (["privacy", "nowhere", "--distance", "euclidean"], "--distance does not apply"),
        (["privacy", "--embeddings", "v.npz", "--utility", "pesq"], "pesq"),
        (["purification", "--scores", "s.csv"], "--threshold"),
        (["benchmark", "board", "none"], "no benchmark called"),
    ],
)
def test_bad_input_is_one_sentence_and_status_2(arguments, cause):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_the_api_is_importable_by_name():
    check = "import vbe.api; from vbe import Settings; assert all(hasattr(vbe, n) for n in vbe.api.__all__)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_models_lists_each_with_its_licence():
    found = json.loads(cli("models", "--json").stdout)
    assert {"ecapa", "dvector", "whisper", "nisqa"} <= set(found)
    assert found["dvector"]["present"]
    assert "NC" in found["nisqa"]["licence"]
    assert "Resemblyzer" in cli("models").stdout


def test_accounts_are_added_listed_and_removed():
    key = cli("accounts", "add", "ana").stdout.strip()
    assert key_holder(key) == "ana"
    assert cli("accounts", "add", "ana").returncode == 2
    assert cli("accounts", "list").stdout == "ana\n"
    assert cli("accounts", "remove", "ana").returncode == 0
    assert key_holder(key) is None


def test_purifiers_stores_a_run_for_each(tmp_path):
    clean = voices(tmp_path / "clean", 2, 1)
    assert cli("baseline", "protect", clean, tmp_path / "protected").returncode == 0
    options = "--enrol", voices(tmp_path / "more", 2, 5), "--features", "dvector", "--utility", "none"
    done = cli("purifiers", "--clean", clean, "--protected", tmp_path / "protected", *options)
    assert all(f"{name} on protected" in done.stdout for name in PURIFIERS)
    assert vbe.list_runs(track="purification")[1] == len(PURIFIERS)


def test_clearing_the_cache_keeps_the_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "own"))
    settings = vbe.Settings(features="formants", utility="none")
    run = vbe.evaluate_privacy(voices(tmp_path / "speech", 2, 2), settings=settings)
    assert any((tmp_path / "own/cache").iterdir())
    assert cli("clear-cache").returncode == 0
    assert not (tmp_path / "own/cache").exists()
    assert vbe.recompute_run(run.id) == run.metrics
