"""What a check finds before a job is queued, and the field that it blames."""

import json
import shutil
import tempfile

import pytest

import vbe
from tests.made import vectors_file, voices
from vbe.jobs import check, examine
from vbe.jobs.request import Request, admitted
from vbe.store.runs import HOST, Visitor


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    voices(folder / "speech", 4, 4)
    voices(folder / "speech2", 4, 4)
    voices(folder / "systems" / "mine", 4, 3)
    voices(folder / "lonely", 1, 4)
    vectors_file(folder / "v.npz")
    (folder / "empty").mkdir()
    (folder / "bad.csv").write_text("utterance,speaker,reference\na,b,c\n")
    return folder


@pytest.fixture
def look(inputs, home, tmp_path, monkeypatch):
    """In this process, which saves starting one."""
    monkeypatch.setattr(tempfile, "tempdir", None)

    def look(action, files, options=None, **settings):
        files = {key: str(inputs / name) for key, name in files.items()}
        asked = {
            "action": action,
            "files": files,
            "options": options or {},
            "settings": settings,
            "host": True,
        }
        (tmp_path / "asked.json").write_text(json.dumps(asked))
        examine.main(tmp_path)
        return check.Findings(**json.loads((tmp_path / "found.json").read_text()))

    return look


@pytest.mark.parametrize(
    ("action", "files", "options", "field", "cause"),
    [
        ("privacy", {"original": "speech", "anonymised": "empty"}, {}, "anonymised", "empty"),
        ("privacy", {"original": "empty", "anonymised": "speech"}, {}, "original", "empty"),
        ("privacy", {"anonymised": "lonely"}, {}, "anonymised", "speaker"),
        ("privacy", {"anonymised": "speech", "train": "speech2"}, {}, "train", "training speech holds"),
        ("privacy", {"anonymised": "speech", "lists": "empty"}, {}, "lists", "trial"),
        ("voiceprivacy", {"data": "speech"}, {"suffix": "_x"}, "data", "no folder like"),
        ("study", {"original": "speech"}, {"baselines": "mcadam"}, "baselines", "no anonymiser"),
        ("study", {"original": "speech", "systems": "bad.csv"}, {}, "systems", "no system's speech"),
        ("embeddings", {"embeddings": "v.npz", "original": "bad.csv"}, {}, "original", "bad.csv"),
        ("embeddings", {"embeddings": "v.npz"}, {"scenario": "ignorant"}, "embeddings", "original speech's"),
        ("scores", {"scores": "bad.csv"}, {}, "scores", "score"),
        (
            "purifiers",
            {"clean": "speech", "protected": "speech2"},
            {"threshold": "0.7"},
            "threshold",
            "own scale",
        ),
        ("purification-scores", {}, {"threshold": "0,75"}, "threshold", "not a number"),
        ("librispeech", {}, {"wer_limit": "30"}, "wer_limit", "fraction"),
    ],
)
def test_a_fault_is_laid_at_its_field(look, action, files, options, field, cause):
    findings = look(action, files, options)
    assert (list(findings.problems), findings.seconds) == ([field], None)
    assert cause in findings.problems[field]


def test_sound_inputs_are_described_and_timed(look):
    files = {"original": "speech", "anonymised": "systems/mine"}
    whole, quick = look("privacy", files), look("privacy", files, features="f0", utility=[])
    assert whole.found["anonymised"].startswith("4 speakers, 12 utterances, ")
    assert whole.found["anonymised"].endswith("12 pairs, 12 transcripts")
    assert "Left out of the original speech, 4 in all" in whole.warnings[0]
    assert whole.seconds > quick.seconds > 0
    assert look("study", {"original": "speech", "systems": "systems"}).found["systems"] == "mine: 12 pairs"
    assert look("embeddings", {"embeddings": "v.npz"}).found == {
        "embeddings": "10 speakers, 90 vectors of length 16"
    }


def test_a_visitors_check_leaves_nothing_and_one_that_is_slow_refuses_nothing(
    inputs, cold_home, tmp_path, monkeypatch
):
    upload = tmp_path / "speech.zip"
    shutil.make_archive(tmp_path / "speech", "zip", inputs / "speech")
    request = Request("privacy", uploads={"anonymised": [upload]})
    assert "4 speakers" in check.check(request, Visitor("ann")).found["anonymised"]
    monkeypatch.setattr(check, "PATIENCE_SECONDS", 0)
    assert check.check(request, Visitor("ann")) == check.Findings(
        unchecked="The files are too large to check here"
    )
    assert upload.exists()
    assert not [file for name in ("checks", "cache") for file in (cold_home / name).rglob("*")]


@pytest.mark.parametrize("path", ["~data/x.csv", "a\0b", "x" * 5000])
def test_a_path_that_leads_nowhere_is_refused_at_once(path):
    with pytest.raises(vbe.InputError, match="There is no file or folder") as refusal:
        admitted(Request("scores", paths={"scores": path}), HOST)
    assert refusal.value.field == "scores"
