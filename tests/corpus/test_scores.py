import contextlib
import csv
import pickle
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbe.corpus.supplied.scores import read_scores, read_verifier_scores
from vbe.errors import InputError
from vbe.limits import PUBLIC

HEADER = "utterance,speaker,reference,score\n"
NAMES = st.sampled_from(["007", "1e5", "NA", "null", "Zoë", "a b", "a,b", 'a"b', "a;b"])
SCORES = st.dictionaries(st.tuples(NAMES, NAMES), st.floats(-1e6, 1e6), max_size=12)


def by_pair(table):
    pairs = zip(table.utterance[table.row].tolist(), table.reference[table.column].tolist(), strict=True)
    return dict(zip(pairs, table.score.tolist(), strict=True))


@given(
    scores=SCORES,
    mark=st.sampled_from(",;\t"),
    point=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    case=st.sampled_from([str.lower, str.title, str.upper]),
    above=st.sampled_from([[], [["Scores of each utterance"], []], [["Run 7", "", "", ""]]]),
    between=st.sampled_from([[], [[]], [[""] * 4], [[" "]]]),
    order=st.permutations(range(4)),
)
def test_tables_as_people_save_them(
    tmp_path_factory, scores, mark, point, newline, encoding, case, above, between, order
):
    scores = scores | {("007", "007"): 0.25}
    rows = [case(HEADER).strip().split(",")]
    rows += [[u, u, reference, repr(score).replace(".", point)] for (u, reference), score in scores.items()]
    path = tmp_path_factory.mktemp("table") / "scores.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=mark, lineterminator=newline)
        writer.writerows(above)
        for row in rows:
            writer.writerows([[row[i] for i in order], *between])
    table = read_scores(path)["all"]
    assert by_pair(table) == scores
    assert table.speaker.tolist() == table.utterance.tolist() == sorted({u for u, _ in scores})


@given(st.lists(st.sampled_from([*',;"\n\r\t \0.-', "u", "a", "1", "e", "nan", "\xe9", HEADER]), max_size=30))
def test_any_text_gives_a_sentence_or_a_table(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("text") / "scores.csv"
    path.write_bytes((HEADER + "v,a,a,1\n" + "".join(pieces)).encode("latin-1"))
    with contextlib.suppress(InputError):
        table = read_scores(path)["all"]
        assert by_pair(table)["v", "a"] == 1


@pytest.mark.parametrize(
    "rows",
    [
        'u,a,a,"1,234.5"\nu,a,b,"-2,000"',
        'u,a,a,"1.234,5"\nu,a,b,"(2.000)"',
        'u,a,a,"1\N{NO-BREAK SPACE}234,5"\nu,a,b,2000-',
        ",,,(cosine)\nu,a,a,1234.5,\n# checked\nu,a,b,-2e3\nTotal,,,-765.5",
    ],
)
def test_numbers_and_rows_that_have_one_reading(tmp_path, write, rows):
    table = read_scores(write(tmp_path, lists={"s.csv": HEADER + rows}))["all"]
    assert by_pair(table) == {("u", "a"): 1234.5, ("u", "b"): -2000}


def workbook(path, sheets):
    def cell(value):
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>'
            if str(value) == value
            else f"<c><v>{value}</v></c>"
        )

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = "".join(
        f'<Relationship Id="{s}" Type="{kind}/worksheet" Target="worksheets/{s}.xml"/>' for s in sheets
    )
    names = "".join(f'<sheet name="{s}" sheetId="{n}" r:id="{s}"/>' for n, s in enumerate(sheets, 1))
    merged = '<mergeCells><mergeCell ref="B3:B4"/></mergeCells>'
    with zipfile.ZipFile(path, "w") as file:
        top = f'<Relationship Id="b" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        file.writestr("_rels/.rels", f"<Relationships>{top}</Relationships>")
        file.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>')
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            file.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData>{merged}</worksheet>"
            )
    return path


def test_a_workbook(tmp_path, refusal):
    rows = [["Run 7"], HEADER.strip().split(","), ["u", 19, 19, 0.1], ["u", "", "007", "0,25"]]
    path = workbook(tmp_path / "s.xlsx", {"notes": [["Read me"]], "scores": rows})
    assert by_pair(read_scores(path)["all"]) == {("u", "19"): 0.1, ("u", "007"): 0.25}
    assert "not accepted here" in refusal(read_scores, path, limits=PUBLIC)
    assert "sheets a and b" in refusal(read_scores, workbook(path, {"a": rows, "b": rows}))


def test_tables_joined_end_to_end(tmp_path, write):
    write(tmp_path, lists={"s.csv": f"{HEADER}u,a,a,1\n{HEADER}u,a,b,\N{MINUS SIGN}2\nu,a,a,1\n"})
    assert read_scores(tmp_path)["all"].score.tolist() == [1, -2]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "no column named utterance"),
        (HEADER, "no rows"),
        (HEADER + "\n\n", "no rows"),
        ("utterance,speaker,score\nu,a,1", "no column named reference"),
        ("utterance,speaker,reference,score,Score\nu,a,a,1,2", "two columns for score"),
        (HEADER + "u,a,a,0,5", "4 cells, not 5"),
        (HEADER + "u,a,a,high", "'high'"),
        (HEADER + "u,a,a,50%", "'50%'"),
        (HEADER + "u,a,a,", "blank"),
        (HEADER + "u,a,a,nan", "NaN"),
        (HEADER + "u,a,a,-inf", "infinite"),
        (HEADER + 'u,a,a,"1,234"\nu,a,b,999', "decimals or thousands"),
        (HEADER + 'u,a,a,"0,25"\nu,a,b,1.234', "decimals or thousands"),
        (HEADER + "u,a,a,1\nu,a,a,2", "two different scores"),
        (HEADER + "u,a,a,1\nu,b,b,2", "is both"),
        (HEADER + "u,a,a,1\nv,,,1", "(v) has no speaker"),
        (HEADER + "u,ann,ann,1\nv,bo,Ann.,1", "both 'Ann.' and 'ann'"),
        (HEADER + "u,a,a,1\nU,a,b,1", "both 'U' and 'u'"),
        (HEADER + "u,7,007,1\nv,a,a,1", "speaker 7 but the reference 007"),
        (HEADER + "u,a,v,1", "no speaker is among the references"),
        (pickle.dumps({}), "is a Python pickle, which is never loaded; give a table as CSV"),
        (b"\x89HDF\r\n", "is an HDF5 or MATLAB file; give a table as CSV"),
        (bytes(range(256)), "is binary data"),
    ],
)
def test_bad_tables(tmp_path, write, refusal, table, cause):
    message = refusal(read_scores, write(tmp_path, lists={"s.csv": table}) / "s.csv")
    assert cause in message
    assert "s.csv" in message


def test_a_table_whose_intervals_would_fill_memory(tmp_path, write, refusal):
    write(tmp_path, lists={"s.csv": HEADER + "".join(f"u{i},s{i},s{i},1\n" for i in range(500))})
    assert "limit" in refusal(read_scores, tmp_path, limits=replace(PUBLIC, table_bytes=10**6))


def test_voiceprivacy_scores(tmp_path, write, refusal):
    lists = {
        "lists/trials_f/trials": "ann u1 target\ncy u1 nontarget\nann u2 nontarget\ncy u2 nontarget\n",
        "lists/trials_m/trials": "bo u3 target\n",
        "out/enrolls-f/scores": "cy u1 0.1\nann u2 -2e-1\nann u1 0.9\n",
        "out/enrolls-m/scores": "bo u3 0.5\n",
    }
    write(tmp_path, lists=lists)
    assert "put its trials file beside it" in refusal(read_scores, tmp_path / "out")
    assert "no trial list has" in refusal(read_scores, tmp_path / "out", trials=tmp_path / "lists/trials_f")
    tables = read_scores(tmp_path / "out", trials=tmp_path / "lists")
    assert list(tables) == ["trials_f", "trials_m"]
    assert tables["trials_f"].speaker.tolist() == ["ann", ""]
    assert by_pair(tables["trials_f"]) == {("u1", "ann"): 0.9, ("u1", "cy"): 0.1, ("u2", "ann"): -0.2}

    beside = shutil.copy(tmp_path / "out/enrolls-m/scores", tmp_path / "lists/trials_m/scores")
    assert read_scores(beside)["trials_m"].score.tolist() == [0.5]
    assert "two scores files" in refusal(read_scores, tmp_path, trials=tmp_path / "lists")


def test_verifier_scores(tmp_path, write, refusal):
    write(tmp_path, lists={"v.csv": "Purified;Utterance;Protected;Clean\n0,8;b;0,1;\n0,7;a;0,2;0,9\n"})
    found = read_verifier_scores(tmp_path / "v.csv")
    assert (found.utterance.tolist(), found.speaker.tolist()) == (["a", "b"], ["", ""])
    np.testing.assert_array_equal(
        [found.protected, found.purified, found.clean], [[0.2, 0.1], [0.7, 0.8], [0.9, np.nan]]
    )
    write(tmp_path, lists={"v.csv": "utterance,protected,purified\na,1,2\nAverage,1,2"})
    assert read_verifier_scores(tmp_path).utterance.tolist() == ["a"]
    for rows, cause in ("a,1,", "blank"), ("a,1,2\na,1,3", "several rows"):
        write(tmp_path, lists={"v.csv": "utterance,protected,purified\n" + rows})
        assert cause in refusal(read_verifier_scores, tmp_path)
