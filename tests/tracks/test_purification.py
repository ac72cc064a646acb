import json
import shutil

import numpy as np
import pytest
import soundfile

import vbe
from tests.made import voices
from vbe.corpus.records import VerifierScores
from vbe.sample import SPEECH
from vbe.tracks.evidence import Split, Threshold

DVECTOR = vbe.Settings(features="dvector", utility="none")
pytestmark = pytest.mark.usefixtures("home")


def evaluate(data, protected, purified, enrol):
    folder = data / "protected"
    return vbe.evaluate_purification(
        folder / "clean", folder / protected, folder / purified, enrol=enrol, threshold=0.75, settings=DVECTOR
    )


def counts(run):
    return tuple(
        run.metric("dvector", "purified", name).value for name in ("restored_count", "blocked_count", "arr")
    )


def test_published_examples(data):
    assert counts(evaluate(data, "antifake/protected", "antifake/phonepure", data / "eval")) == (4, 4, 1)
    assert counts(evaluate(data, "antifake/protected", "antifake/audiopure", data / "eval")) == (0, 4, 0)
    unprotected = evaluate(data, "clean", "antifake/phonepure", data / "eval")
    assert counts(unprotected) == (0, 0, None)
    assert unprotected.metric("mean", "purified", "arr").value is None
    assert "0 of 0" in unprotected.headline
    folder = data / "protected"
    swapped = vbe.evaluate_purification(
        folder / "antifake/protected",
        folder / "clean",
        folder / "clean",
        enrol=data / "eval",
        threshold="dvector=0.75",
        settings=vbe.Settings(utility=()),
    )
    assert any("swapped" in warning for warning in swapped.warnings)


@pytest.mark.parametrize("protection", ["antifake", "attackvc", "voiceguard"])
def test_scores_agree_with_resemblyzer(data, tmp_path, protection):
    reference = json.loads((data / "reference.json").read_text())["dvector_protected"]
    (tmp_path / "enrol").mkdir()
    for name in (name for names in reference["enrolment"].values() for name in names):
        shutil.copy(next(data.glob(f"eval/*/*/{name}.flac")), tmp_path / "enrol")
    for purifier in ("audiopure", "phonepure"):
        folders = {
            "clean": "clean",
            "protected": f"{protection}/protected",
            "purified": f"{protection}/{purifier}",
        }
        run = evaluate(data, folders["protected"], folders["purified"], tmp_path / "enrol")
        scores = vbe.get_evidence(run.id).get(VerifierScores, "dvector")
        for version, folder in folders.items():
            expected = [reference["scores"][folder][name] for name in scores.utterance]
            assert getattr(scores, version) == pytest.approx(expected, abs=0.01)


def test_the_three_sets_are_disjoint_even_when_test_speech_lies_in_the_enrolment_folder(tmp_path):
    clean, enrol = voices(tmp_path / "clean", 8, 2), voices(tmp_path / "enrol", 8, 10)
    first = sorted((enrol / "synthetic01").iterdir())[0]
    first.rename(first.with_stem(f"{first.stem}9"))  # a test utterance under another name
    run = vbe.evaluate_purification(clean, clean, clean, enrol=enrol, settings=DVECTOR)
    evidence = vbe.get_evidence(run.id)
    split = evidence.get(Split)
    assert len(set(split.utterance)) == len(split.utterance) == 80
    assert set(split.of("test")[0]) == {file.stem for file in clean.glob("*/*.opus")}
    assert [len(split.of(role)[0]) for role in ("enrolment", "calibration")] == [32, 32]
    assert evidence.get(Threshold, "dvector").origin == "calibrated"
    assert run.metric("dvector", "purified", "restored_disclosure").value == 0
    assert vbe.recompute_run(run.id) == run.metrics


def test_another_copy_of_a_test_utterance_is_not_enrolled(tmp_path):
    for folder in ("clean", "enrol"):
        (tmp_path / folder).mkdir()
    for at, file in enumerate(sorted((SPEECH / "synthetic01").iterdir())[:3]):
        wave, rate = soundfile.read(file)
        soundfile.write(tmp_path / f"enrol/p225_00{at}_mic1.flac", wave, rate)
    soundfile.write(tmp_path / "clean/p225_002.wav", wave / 2, rate)
    clean = tmp_path / "clean"
    run = vbe.evaluate_purification(
        clean, clean, clean, enrol=tmp_path / "enrol", threshold=0.75, settings=DVECTOR
    )
    assert list(vbe.get_evidence(run.id).get(Split).of("enrolment")[0]) == ["p225_000_mic1", "p225_001_mic1"]


def test_unpaired_files_are_named(tmp_path):
    clean, purified = voices(tmp_path / "clean", 4, 8), voices(tmp_path / "purified", 4, 8)
    lost = sorted((purified / "synthetic02").iterdir())[0]
    lost.unlink()
    run = vbe.evaluate_purification(clean, clean, purified, settings=DVECTOR)
    assert lost.stem in run.warnings[0]
    assert np.count_nonzero(vbe.get_evidence(run.id).get(Split).role == "test") == 16


@pytest.mark.parametrize(
    ("threshold", "features", "cause"),
    [
        (0.75, None, "its own scale"),
        ("75", "dvector", "between -1 and 1"),
        ("nan", "dvector", "not a number"),
        ("ecapa=0.4", "dvector", "no threshold for dvector"),
        ("paper", "f0", "paper gives no threshold"),
        (None, "f0", "no speaker verifier"),
    ],
)
def test_a_threshold_that_would_mislead_is_refused(threshold, features, cause):
    with pytest.raises(vbe.InputError, match=cause):
        settings = vbe.Settings(features=features, utility="none")
        vbe.evaluate_purification(SPEECH, SPEECH, SPEECH, threshold=threshold, settings=settings)


def test_every_purifier_gets_a_run(data):
    folder = data / "protected"
    runs = vbe.try_purifiers(
        folder / "clean",
        folder / "antifake/protected",
        enrol=data / "eval",
        threshold="paper",
        settings=DVECTOR,
    )
    assert [run.name.split()[0] for run in runs] == [
        "lowpass",
        "quantise",
        "codec",
        "denoise",
        "mel",
        "bridge",
    ]
    assert {counts(run)[1] for run in runs} == {4}
    assert len({vbe.get_evidence(run.id).get(VerifierScores, "dvector").purified[0] for run in runs}) == 6
