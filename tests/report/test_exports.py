import csv
import io
import json
import re
import zipfile

import numpy as np
import pytest

import vbe
from tests.made import vectors, vectors_file
from vbe.metrics.ranks import Ranks
from vbe.report import analysis
from vbe.report.comparison import comparison_sections
from vbe.report.exports import csv_bytes

NAME = r"=1+1 <script>alert(1)</script> \input{x} 50% $a_b$"


@pytest.fixture
def run(home, tmp_path):
    made = vectors(noise=1.5)
    made["speaker"] = np.where(made["speaker"] == "003", "=<i>x</i>", made["speaker"])
    np.savez(tmp_path / "v.npz", **made)
    return vbe.evaluate_embeddings(tmp_path / "v.npz", name=NAME)


def exported(run, file_format):
    return vbe.export_run(run.id, file_format)[1]


def test_csv_and_json_hold_the_same_rows_in_full(run):
    rows = list(csv.DictReader(io.StringIO(exported(run, "csv").decode())))
    in_json = json.loads(exported(run, "json"))["metrics"]
    assert [vbe.Metric(**row) for row in in_json] == run.metrics
    assert rows == [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in in_json
    ]


def test_typed_text_stays_text(run):
    assert csv_bytes(["a", "b"], [["=1+1", -1.5]]) == b"a,b\r\n'=1+1,-1.5\r\n"
    assert r"\textbackslash{}input\{x\} 50\% \$a\_b\$" in exported(run, "latex").decode()
    page = exported(run, "html").decode()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>" not in page
    with zipfile.ZipFile(io.BytesIO(exported(run, "analysis"))) as archive:
        assert archive.read("rank-disclosure.csv").startswith(b"Feature,Scenario,MeanD bits,MeanD bits low,")
        assert b"\n'=<i>x</i>," in archive.read("speakers-most-exposed-first.csv")


def test_the_report_needs_no_network_and_states_its_methods(run):
    page = exported(run, "html").decode()
    assert not re.findall(r'(?:src|href)="(?!#|data:)|url\((?!#)|@import', page)
    for expected in ("<svg", "arXiv:2605.07291", "N = 10", "Seed 0", run.provenance["split"]["fingerprint"]):
        assert expected in page


def test_figures(run):
    with zipfile.ZipFile(io.BytesIO(exported(run, "figures"))) as archive:
        assert archive.read("rank-histograms.pdf").startswith(b"%PDF")
        assert archive.read("rank-histograms.png").startswith(b"\x89PNG")


def test_a_bundle_recomputes_to_the_same_figures_elsewhere(run, tmp_path, monkeypatch):
    (tmp_path / "run.zip").write_bytes(exported(run, "bundle"))
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "elsewhere"))
    copy = vbe.import_run(tmp_path / "run.zip")
    assert (copy.metrics, copy.name, copy.created, copy.provenance) == (
        run.metrics,
        NAME,
        run.created,
        run.provenance,
    )
    assert copy.imported
    assert vbe.import_run(tmp_path / "run.zip").id == copy.id


def test_an_edited_or_cut_bundle_is_refused(run, tmp_path):
    whole = exported(run, "bundle")
    with (
        zipfile.ZipFile(io.BytesIO(whole)) as source,
        zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited,
    ):
        about = json.loads(source.read("run.json"))
        about["metrics"][0]["value"] = 0.01
        for name in source.namelist():
            edited.writestr(name, json.dumps(about) if name == "run.json" else source.read(name))
    with pytest.raises(vbe.InputError, match="does not give its mean_disclosure"):
        vbe.import_run(tmp_path / "edited.zip")
    (tmp_path / "cut.zip").write_bytes(whole[:2000])
    with pytest.raises(vbe.InputError, match="not a whole vbe bundle"):
        vbe.import_run(tmp_path / "cut.zip")


def test_comparison_pairs_only_runs_on_the_same_inputs(home, tmp_path):
    choices = ({"noise": 1.2}, {"noise": 5}, {"noise": 1.2}, {"speakers": 12})
    runs = [vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz", **choice)) for choice in choices]
    comparison = vbe.compare_runs([run.id for run in runs])
    noisier, same, other = comparison.differences.values()
    gap = next(row for row in noisier if row.metric == "mean_disclosure")
    first, second = (run.metric("embeddings", "lazy-informed", "mean_disclosure").value for run in runs[:2])
    assert gap.value == pytest.approx(second - first)
    assert gap.high < 0
    assert {(row.value, row.low, row.high) for row in same} == {(0, 0, 0)}
    assert other == []
    verdicts = {row[-1] for row in comparison_sections(comparison)[1].tables[-1].rows}
    assert verdicts == {"not comparable: another N (10 and 12 speakers)"}


def test_asking_for_what_a_run_lacks_lists_what_it_has(home, tmp_path):
    run = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz"))
    with pytest.raises(KeyError, match="no scenario ignorant there, only lazy-informed"):
        run.metric("embeddings", "ignorant", "eer")
    with pytest.raises(KeyError, match=r"only under.*lazy-informed"):
        vbe.get_evidence(run.id).get(Ranks, "embeddings")


def test_the_most_exposed_speakers_come_first():
    speaker = np.repeat(["a", "b", "c", "d"], 4)
    better = np.array([3, 2, 1, 0, 0, 0, 0, 0, 1, 2, 3, 3, 0, 0, 0, 1])
    ranks = Ranks(np.arange(16), speaker, better, np.ones(16, int), 4)
    gender = {"a": "male", "b": "female", "c": "male", "d": "female"}
    rows = analysis.by_speaker(ranks, gender).rows
    assert [row[0] for row in rows] == ["b", "d"]  # a and c are identified no more than by chance
    assert rows[0] == ["b", "female", "4", "1.00", "100.0", "1.0"]
    assert [row[3].split()[0] for row in analysis.by_gender(ranks, gender).rows] == ["87.5", "12.5"]
    assert [row[3] for row in analysis.by_references(ranks).rows] == ["66.7", "50.0"]
