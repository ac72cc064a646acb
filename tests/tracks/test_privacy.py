"""The privacy track on real speech."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import vbe
from tests.made import voices
from vbe.metrics.ranks import Ranks
from vbe.tracks import privacy
from vbe.tracks.evidence import Vectors

DVECTOR = vbe.Settings(features="dvector", utility="none")
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture(scope="session")
def mcadams(data, tmp_path_factory):
    """The listed utterances, anonymised, in one flat folder."""
    folder = tmp_path_factory.mktemp("mcadams")
    listed = {
        line.split()[0] for f in data.glob("vpc-lists/*/utt2spk") for line in f.read_text().splitlines()
    }
    (folder / "in").mkdir()
    for file in data.glob("eval/*/*/*.flac"):
        if file.stem in listed:
            shutil.copy(file, folder / "in")
    vbe.write_baseline("mcadams", folder / "in", folder / "out")
    return folder / "out"


def with_lists(anonymised, data):
    return vbe.evaluate_privacy(
        anonymised, original=data / "eval", lists=data / "vpc-lists", settings=DVECTOR
    )


def test_mcadams_with_trial_lists(data, mcadams, tmp_path):
    run = with_lists(mcadams, data)
    reference = json.loads((data / "reference.json").read_text())["dvector_eer"]
    for subset in ("libri_test_trials_f", "libri_test_trials_m"):
        assert run.metric("dvector", "original", "eer", subset).value == pytest.approx(
            reference[subset]["eer"], abs=0.005
        )
    rates = {m.scenario: m for m in run.metrics if (m.metric, m.subset) == ("identification_rate", "all")}
    assert rates["original"].low > 0.9
    assert 0.1 < rates["ignorant"].value < rates["lazy-informed"].value < 0.6
    assert rates["reference-informed"].value > rates["lazy-informed"].value
    assert not any("enrolment" in warning.lower() or "EER looks" in warning for warning in run.warnings)
    assert vbe.recompute_run(run.id) == run.metrics

    # The run's own vectors, brought back as a file, give its figures again.
    evidence = vbe.get_evidence(run.id)
    stored = evidence.get(Vectors, "dvector", "anonymised")
    speaker = np.char.partition(stored.utterance, "-")[:, 0]
    np.savez(tmp_path / "v.npz", utterance=stored.utterance, speaker=speaker, embedding=stored.embedding)
    again = vbe.evaluate_embeddings(tmp_path / "v.npz", lists=data / "vpc-lists")
    ours, theirs = (
        [
            m.value
            for m in one.metrics
            if m.scenario == "lazy-informed" and m.metric.startswith(("mean", "eer"))
        ]
        for one in (again, run)
    )
    assert ours == theirs
    assert [key[2] for key in evidence.all(Ranks)].count("all") == 4


def test_unanonymised_enrolment_is_exposed_and_explained(data, mcadams, tmp_path):
    mixed = shutil.copytree(mcadams, tmp_path / "mixed")
    for name in (data / "vpc-lists/libri_test_enrolls/enrolls").read_text().split():
        next(mixed.glob(f"{name}.*")).unlink()
        shutil.copy(next(data.glob(f"eval/*/*/{name}.flac")), mixed)
    run, honest = with_lists(mixed, data), with_lists(mcadams, data)
    assert min(m.value for m in run.metrics if m.metric == "eer" and m.scenario == "lazy-informed") > 0.3
    leaks = [one.metric("dvector", "lazy-informed", "mean_disclosure", "pooled") for one in (run, honest)]
    assert leaks[0].low > leaks[1].value
    assert any("The EER looks private, but the ranks do not" in warning for warning in run.warnings)
    assert any("The enrolment speech does not seem to be anonymised" in warning for warning in run.warnings)

    for audio, accused in ((mixed, True), (mcadams, False)):  # with no original speech to compare with
        alone = vbe.evaluate_privacy(audio, lists=data / "vpc-lists", settings=DVECTOR)
        assert (
            any("not seem to be anonymised the same way" in warning for warning in alone.warnings) == accused
        )


def test_silence_is_named_and_not_scored(tmp_path):
    speech = voices(tmp_path / "speech")
    soundfile.write(speech / "synthetic01/quiet.wav", np.zeros(32000), 16000)
    run = vbe.evaluate_privacy(speech, settings=DVECTOR)
    assert "quiet.wav" in run.warnings[0]
    assert "quiet" not in vbe.get_evidence(run.id).get(Vectors, "dvector", "anonymised").utterance
    assert run.synthetic
    assert "synthetic" in run.headline
    assert str(tmp_path) not in json.dumps(run.as_json())


def test_a_default_model_may_be_missing_but_a_named_one_may_not(tmp_path, monkeypatch):
    from vbe.features.speechbrain.ecapa import Ecapa

    def refuse(*_):
        raise vbe.ModelUnavailable("No weights.")

    monkeypatch.setattr(Ecapa, "__init__", refuse)
    speech = voices(tmp_path / "speech")
    run = vbe.evaluate_privacy(speech, settings=vbe.Settings(utility="none"))
    assert run.unavailable == {"ecapa": "No weights."}
    assert {m.feature for m in run.metrics} == {*privacy.DEFAULT_FEATURES, "fusion"} - {"ecapa"}
    with pytest.raises(vbe.ModelUnavailable):
        vbe.evaluate_privacy(speech, settings=vbe.Settings(features="ecapa,f0", utility="none"))


def test_training_on_an_evaluated_speaker_is_refused(tmp_path):
    speech = voices(tmp_path / "speech")
    with pytest.raises(vbe.InputError, match="holds 2 of the evaluated speakers"):
        vbe.evaluate_privacy(speech, train=voices(tmp_path / "same", speakers=2), settings=DVECTOR)
    for at, folder in enumerate(sorted((tmp_path / "same").glob("synthetic*"))):
        for n, file in enumerate(sorted(folder.iterdir())):
            (tmp_path / f"renamed/person{at}").mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tmp_path / f"renamed/person{at}/person{at}-{n}.opus")
    with pytest.raises(vbe.InputError, match="recordings of 2 of the evaluated speakers"):
        vbe.evaluate_privacy(speech, train=tmp_path / "renamed", settings=DVECTOR)


def test_a_voiceprivacy_tree_gives_the_same_figures_as_its_parts(data, mcadams, tmp_path):
    for folder in (data / "vpc-lists").iterdir():
        shutil.copytree(folder, tmp_path / "data" / folder.name, copy_function=shutil.copyfile)
        audio = tmp_path / f"data/{folder.name}_mcadams/wav"
        audio.mkdir(parents=True)
        for line in (folder / "utt2spk").read_text().splitlines():
            shutil.copy(next(mcadams.glob(f"{line.split()[0]}.*")), audio)
    run = vbe.evaluate_voiceprivacy(tmp_path / "data", "_mcadams", settings=DVECTOR)
    assert run.metrics == vbe.evaluate_privacy(mcadams, lists=data / "vpc-lists", settings=DVECTOR).metrics
