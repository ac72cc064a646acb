"""Many systems in one table."""

import csv
import io
import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

import vbe
from tests.made import cli, vectors, voices
from vbe.baselines.purifiers import PURIFIERS
from vbe.features.source_filter.formants import Formants
from vbe.metrics.intervals import Speakers, mean
from vbe.metrics.ties import pairwise_p
from vbe.report.comparison import comparison_sections
from vbe.report.study import study_sections
from vbe.tracks.evidence import Split

QUICK = vbe.Settings(features="formants", utility="none")
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def speech(tmp_path):
    return voices(tmp_path / "speech", 6, 4)


def hiss(wave, level=0.01):
    return wave + np.random.default_rng(len(wave)).normal(0, level, len(wave))


def names(study):
    return {row.name for row in study.rows}


def table_of(study, **choices):
    return list(csv.DictReader(io.StringIO(vbe.export_study(study, "csv", **choices)[1].decode())))


def test_folders_baselines_and_functions_meet_one_split_on_what_they_share(speech, tmp_path):
    vbe.write_baseline("mcadams", speech, tmp_path / "mine").utterances[0].path.unlink()
    study = vbe.study([tmp_path / "mine", "mcadams", hiss], original=speech, settings=QUICK)
    assert names(study) == {"mine", "mcadams", "hiss"}
    assert {len(vbe.get_evidence(run.id).get(Split).utterance) for run in study.runs} == {23}
    assert len({run.provenance["split"]["fingerprint"] for run in study.runs}) == 1
    assert "mcadams is the very same audio as mine" in study_sections(study)[0].text

    alone = vbe.evaluate_privacy(tmp_path / "mine", original=speech, settings=QUICK)
    assert next(run for run in study.runs if run.name == "mine").metrics == alone.metrics
    rows = table_of(study)
    assert [row["System"] for row in rows[:1]] == ["Original"]
    [best] = [m for m in alone.metrics if m.metric == "strongest_mean_disclosure"]
    assert next(float(row["MeanD bits"]) for row in rows if row["System"] == "mine") == best.value
    fixed = vbe.table_runs([run.id for run in study.runs], attacker="formants,ignorant")
    assert next(
        float(row["IdR fitted %"]) for row in table_of(fixed, fitted=True) if row["System"] == "mine"
    ) == (100 * alone.metric("formants", "ignorant", "identification_rate_fit").value)


def test_a_study_resumes_extends_and_notices_changes(speech, tmp_path):
    class Stop(vbe.Progress):
        def note(self, message):
            if message == "Evaluating hiss.":
                raise KeyboardInterrupt

    def study(systems, settings=QUICK, **choices):
        return vbe.study(systems, original=speech, name="mine", settings=settings, **choices)

    with pytest.raises(KeyboardInterrupt):
        study(["mcadams", hiss], progress=Stop())
    assert [run.id for run in study(["mcadams", hiss]).runs] == [1, 2, 3]
    assert names(study("pitch")) == {"mcadams", "hiss", "pitch"}
    assert [run.id for run in study({"hiss": lambda wave: hiss(wave, 0.1)}).runs] == [1, 2, 5, 4]
    with pytest.raises(vbe.InputError, match="made with another --seed"):
        study("pitch", vbe.Settings(features="formants", utility="none", seed=1))
    vbe.write_baseline(hiss, speech, tmp_path / "short").utterances[0].path.unlink()
    with pytest.raises(vbe.InputError, match="short has no usable version"):
        study(tmp_path / "short")
    assert vbe.list_runs()[1] == 5


def test_the_users_feature_meets_the_original_speech_once(speech):
    met = []

    def loudness(wave):
        met.append(1)
        return [wave.std(), np.abs(wave).mean()]

    vbe.study(
        vbe.Sweep(hiss, "level", np.array([0.1, 0.2])),
        original=speech,
        settings=vbe.Settings(features=loudness, utility="none"),
    )
    assert len(met) == 3 * 24


def test_the_command_sweeps_and_writes_what_a_paper_needs(speech, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def same(wave, gain):\n    return gain * wave\ndef asr(wave):\n    return 'the'\n"
    )
    options = "--original", speech, "--features", "formants", "--utility", "wer", "--asr", "mine.py:asr"
    systems = "McAdams α_1 & 中 ąő%=mcadams@alpha=0.6,0.8", "mine.py:same@gain=0.5"  # noqa: RUF001
    done = cli("study", *systems, *options, "--name", "paper", "--out", "out", cwd=tmp_path)
    assert "same gain=0.5" in done.stdout, done.stderr
    figures = {
        f"{name}.{kind}"
        for name in ("rank-histograms", "privacy-against-words-lost", "sweeps")
        for kind in ("pdf", "png")
    }
    assert {file.name for file in (tmp_path / "out").iterdir()} == figures | {
        "table.csv",
        "table.tex",
        "table.md",
        "methods.txt",
        "report.tex",
    }
    again = json.loads(cli("runs", "table", "--study", "paper", "--json").stdout)
    assert [row["system"] for row in again["rows"]] == [
        row["System"] for row in csv.DictReader((tmp_path / "out/table.csv").read_text().splitlines())
    ]
    assert str(tmp_path) not in json.dumps(again)
    assert r"McAdams $\alpha$\_1 \& {[}U+4E2D{]}" in (tmp_path / "out/table.tex").read_text()
    assert f"numpy {np.__version__}" in (tmp_path / "out/methods.txt").read_text()
    if shutil.which("pdflatex"):
        subprocess.run(
            ["pdflatex", "-halt-on-error", "report"],
            cwd=tmp_path / "out",
            check=True,
            stdin=subprocess.DEVNULL,
        )


@pytest.mark.parametrize(
    ("systems", "cause"),
    [
        (["mcadms"], "no folder, baseline or function"),
        (["mcadams", "mcadams"], "Two systems are called mcadams"),
        (["pitch@semitones=2,99"], "out of range"),
        (["pitch@alpha=0.8"], "no McAdams coefficient"),
        (["pitch@semitones=high"], "out of range"),
        ([], "at least one"),
    ],
)
def test_a_fault_is_named_before_any_work(speech, systems, cause):
    with pytest.raises(vbe.InputError, match=cause):
        vbe.study(systems, original=speech, settings=QUICK)
    assert vbe.list_runs()[1] == 0


def runs_of(*choices, **settings):
    return [
        vbe.evaluate_embeddings(
            vectors(**{"speakers": 30} | one), name=f"s{at}", settings=vbe.Settings(**settings)
        ).id
        for at, one in enumerate(choices)
    ]


def test_ties_and_the_absence_of_a_ranking_are_said():
    ids = runs_of({"noise": 1, "seed": 1}, {"noise": 1, "seed": 2}, {"noise": 9})
    study = vbe.table_runs(ids)
    assert [row["Tied with"] for row in table_of(study)] == ["none", "3", "2"]
    assert study_sections(study)[0].text.startswith("s2 discloses least")
    assert "supports no ranking" in study_sections(vbe.table_runs(ids[:2]))[0].text
    mixed = vbe.table_runs([*ids, *runs_of({"speakers": 20})])
    assert "another N" in study_sections(mixed)[0].text
    assert "Tied with" not in table_of(mixed)[0]
    for shown in (study, vbe.get_run(ids[0]), vbe.compare_runs(ids)):
        assert "<table" in shown._repr_html_()


def test_many_equal_systems_are_seldom_told_apart():
    random, speakers = np.random.default_rng(0), Speakers(np.arange(30))
    studies = [[mean(row, speakers) for row in random.normal(size=(10, 30))] for _ in range(100)]
    assert np.mean([pairwise_p(one).min() <= 0.05 for one in studies]) <= 0.08
    assert (
        np.mean([min(pairwise_p([one[0], other])[0, 1] for other in one[1:]) <= 0.05 for one in studies])
        > 0.2
    )


def test_a_comparison_leads_with_its_answer_or_the_real_obstacle(tmp_path):
    def answer(*ids):
        return comparison_sections(vbe.compare_runs(ids))[0].text

    first, noisier, same = runs_of({}, {"noise": 9}, {})
    assert answer(first, noisier).startswith(
        "s1 (run 2) is more private than s0 (run 1): its strongest attacker learns"
    )
    rows = comparison_sections(vbe.compare_runs([first, noisier]))[1].tables[0].rows
    assert {row[-1] for row in rows} == {"more private"}
    assert "very same" in answer(first, same)
    assert "another --seed (0 and 1)" in answer(first, *runs_of({}, seed=1))
    fewer = vbe.evaluate_embeddings({key: array[2:] for key, array in vectors(speakers=30).items()})
    assert "2 utterances are in only one run" in answer(first, fewer.id)
    original = vbe.evaluate_embeddings(vectors(speakers=30), scenario="original")
    assert (
        "no scenario in common"
        in comparison_sections(vbe.compare_runs([first, original.id]))[1].tables[0].note
    )

    for name, protected in (("blocked", 0.1), ("idle", 0.9)):
        (tmp_path / f"{name}.csv").write_text(f"utterance,protected,purified\na,{protected},0.8\nb,0.8,0.9\n")
    blocked, idle = (
        vbe.evaluate_purification_scores(tmp_path / f"{name}.csv", 0.75).id for name in ("blocked", "idle")
    )
    assert f"nothing was blocked in run {idle}" in answer(blocked, idle)


def test_a_sweep_reaches_a_parameter_that_is_called_seed(speech):
    seen = set()

    def draw(wave, seed=None):
        seen.add(seed)
        return wave

    vbe.study(vbe.Sweep(draw, "seed", [3, 4]), original=speech, settings=QUICK)
    assert seen == {3, 4}


def test_the_purification_table_has_ready_made_and_own_purifiers_beside_ours(data):
    settings, folder = vbe.Settings(features="dvector", utility="none"), data / "protected"
    study = vbe.study_protections(
        [folder / "antifake"],
        clean=folder / "clean",
        purifiers=[hiss],
        enrol=data / "eval",
        threshold=0.75,
        settings=settings,
    )
    rows = {row["Speech"]: row for row in table_of(study)}
    assert list(rows) == ["clean", "protected", *PURIFIERS, "hiss", "audiopure", "phonepure"]
    assert [float(rows[name]["Verified % dvector"]) for name in ("clean", "protected")] == [100, 0]
    assert [float(rows[name]["Restored dvector"]) for name in ("audiopure", "phonepure")] == [0, 4]
    assert float(rows["protected"]["Blocked dvector"]) == 4
    with zipfile.ZipFile(io.BytesIO(vbe.export_study(study)[1])) as archive:
        assert "| antifake | phonepure |" in archive.read("table.md").decode()


def test_no_ranking_rests_on_a_few_speakers_or_on_a_foreign_original(speech):
    assert "too few" in vbe.table_runs(runs_of({"speakers": 3}, {"speakers": 3, "noise": 99})).obstacle
    original = vbe.study("mcadams", original=speech, settings=QUICK).original.run.id
    mixed = vbe.table_runs([original, *runs_of({})])
    assert mixed.original is None
    assert "another N" in mixed.obstacle


def test_other_weights_under_one_name_do_not_resume_a_study(speech, monkeypatch):
    first = vbe.study("mcadams", original=speech, settings=QUICK)
    monkeypatch.setattr(Formants, "recipe", "retrained")
    assert (
        min(run.id for run in vbe.study("mcadams", original=speech, settings=QUICK).runs) > first.runs[-1].id
    )


def test_without_transcripts_the_systems_still_have_a_wer(speech):
    (speech / "text").unlink()
    study = vbe.study(
        hiss,
        original=speech,
        settings=vbe.Settings(features="formants", utility="wer", asr=lambda wave: "a word"),
    )
    assert [row["WER %"] for row in table_of(study)] == ["", "0.0"]
