"""A VoicePrivacy 2026 Track 2 folder in small, made of the sample's voices."""

import json
import shutil

import pytest
from typer.testing import CliRunner

import vbe
from vbe.cli import app
from vbe.sample import SPEECH
from vbe.utility import wer

QUICK = vbe.Settings(features="f0", utility=[])
SPEAKERS = sorted(path for path in SPEECH.iterdir() if path.is_dir())


def write_set(data, name, files, **lists):
    for folder in (data / name, data / f"{name}_b1"):
        (folder / "wav").mkdir(parents=True)
        for file in files:
            shutil.copy(file, folder / "wav")
    lists |= {"utt2spk": [f"{file.stem} {file.parent.name}" for file in files]}
    lists |= {"text": [f"{file.stem} {'drei' if 'trials' in name else 'vier'}" for file in files]}
    for file, lines in lists.items():
        (data / name / file).write_text("\n".join(lines))


@pytest.fixture
def folder(tmp_path):
    for name, speakers in {"de_test": SPEAKERS[:3], "de_dev": SPEAKERS[3:7], "cn_test": SPEAKERS[7:]}.items():
        enrolled, tried = (
            [f for one in speakers for f in sorted(one.iterdir())[at : at + 2]] for at in (0, 2)
        )
        trials = [
            f"{one.name} {f.stem} {'target' if f.parent == one else 'nontarget'}"
            for one in speakers
            for f in tried
        ]
        write_set(tmp_path / "data", f"{name}_enrolls", enrolled)
        write_set(tmp_path / "data", f"{name}_trials_mixed", tried, trials=trials)
    return tmp_path / "data"


def test_each_language_and_split_has_its_own_figures(folder, home, monkeypatch):
    languages = []

    def recogniser(settings):
        languages.append(settings.language)
        return real(vbe.Settings(asr=lambda wave: "drei"))

    real = wer.load_recogniser
    monkeypatch.setattr(wer, "load_recogniser", recogniser)
    runs = vbe.evaluate_challenge(folder, "b1", settings=vbe.Settings(features="f0", utility="wer"))
    assert languages == ["zh", "de", "de"]
    assert {run.name: run.metric("f0", "lazy-informed", "reference_count").value for run in runs} == {
        "b1 cn test": 5,
        "b1 de test": 3,
        "b1 de dev": 4,
    }
    assert [runs[1].metric("lambda", "anonymised", name).value for name in ("wer", "trial_wer")] == [0.5, 0]

    alone = vbe.evaluate_voiceprivacy(folder, "_b1", dataset="de", settings=QUICK)
    key = "f0", "lazy-informed", "eer", "de_test_trials_mixed"
    assert alone.metric(*key) == runs[1].metric(*key)
    summary = vbe.export_study(vbe.table_runs([run.id for run in runs]), "markdown")[1].decode()
    assert summary.count("lazy-informed | de |") == 2
    assert "not the official one" in summary


def test_languages_are_never_pooled(folder, home, tmp_path):
    with pytest.raises(vbe.InputError, match="cn, de are scored apart"):
        vbe.evaluate_voiceprivacy(folder, "_b1", settings=QUICK)
    with pytest.raises(vbe.InputError, match=r"several languages \(de, zh\)"):
        vbe.evaluate_privacy(SPEECH, lists=folder, settings=QUICK)


def test_the_command_gives_a_summary_with_the_emotion_set(folder, home):
    for path in folder.glob("cn_*"):
        shutil.rmtree(path)
    acted = [file for one in SPEAKERS[7:9] for file in sorted(one.iterdir())[:2]]
    labels = [f"{file.stem} {('sad', 'ang')[at % 2]}" for at, file in enumerate(acted)]
    write_set(folder, "emodata_track2_test", acted, utt2emo=labels)
    command = ["privacy", str(folder), "--suffix", "_b1", "--features", "f0", "--utility"]
    assert "add an emotion column" in str(CliRunner().invoke(app, [*command, "emotion"]).exception)
    assert vbe.list_runs()[1] == 0

    write_set(folder, "emodata_track2_dev", acted, utt2emo=labels)
    shown = CliRunner().invoke(app, [*command, "emotion"]).output
    assert [line.split()[2:4] for line in shown.splitlines() if line.startswith("UAR %")] == [
        ["emodata_track2", "dev"],
        ["emodata_track2", "test"],
    ]
    printed = json.loads(CliRunner().invoke(app, [*command, "none", "--json"]).stdout)
    assert [run["name"] for run in (printed, *printed["runs"])] == ["b1 de test", "b1 de test", "b1 de dev"]
