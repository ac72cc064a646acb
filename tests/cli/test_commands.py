import json
import os
import subprocess
import sys

import pytest

from tests.made import cli, vectors_file, voices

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
