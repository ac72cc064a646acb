import contextlib
import json
import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from vbe.corpus.supplied.embeddings import read_embeddings
from vbe.errors import InputError
from vbe.limits import PUBLIC

IDS = ["u10", "007", "u2"]
SPEAKERS = ["7", "007", "NA"]
VECTORS = np.random.default_rng(0).normal(size=(3, 12)).astype(np.float32)


class Trap:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def npz(folder, **changes):
    np.savez(folder / "e.npz", **{"utterance": IDS, "speaker": SPEAKERS, "embedding": VECTORS} | changes)
    return folder / "e.npz"


def delimited(folder, mark=",", point="."):
    rows = [["", "Utterance", "Speaker", "age", *(f"e{i}" for i in range(12))]]
    rows += [
        ["0", u, s, "33", *(str(x).replace(".", point) for x in v)]
        for u, s, v in zip(IDS, SPEAKERS, VECTORS, strict=True)
    ]
    (folder / "e.csv").write_text("\n".join(map(mark.join, rows)))
    return folder / "e.csv"


def printed(folder):
    rows = [f'{u},{s},"{v.tolist()}"' for u, s, v in zip(IDS, SPEAKERS, VECTORS, strict=True)]
    (folder / "e.csv").write_text("\n".join(["utterance,speaker,embedding", *rows]))
    return folder / "e.csv"


def columnar(folder, wide=False):
    numbers = (
        {str(i): VECTORS[:, i] for i in sorted(range(12), key=str)} if wide else {"embedding": list(VECTORS)}
    )
    parquet.write_table(pa.table({"utterance": IDS, "speaker": SPEAKERS, **numbers}), folder / "e.parquet")
    return folder / "e.parquet"


def kaldi(folder, give="ark", vectors=VECTORS, **options):
    pytest.importorskip("kaldiio").save_ark(
        str(folder / "x.ark"), dict(zip(IDS, vectors, strict=True)), str(folder / "x.scp"), **options
    )
    (folder / "utt2spk").write_text("\n".join(map(" ".join, zip(IDS, SPEAKERS, strict=True))))
    return folder / f"x.{give}"


def utt_level(folder):
    for name, rows in ("enrolls", [1]), ("trials", [2, 0]):
        for level in ("utt-level", "spk-level"):
            (part := folder / name / level).mkdir(parents=True)
            torch.save(torch.tensor(VECTORS[rows]), part / "speaker_vectors.pt")
            (part / "id2idx").write_text("\n".join(reversed([f"{IDS[r]} {i}" for i, r in enumerate(rows)])))
            (part / "idx2spk").write_text("\n".join(f"{i} {SPEAKERS[r]}" for i, r in enumerate(rows)))
    return folder


def by_id(folder, suffix):
    path, tensors = (
        folder / f"e.{suffix}",
        {u: torch.tensor(v[None]) for u, v in zip(IDS, VECTORS, strict=True)},
    )
    if suffix == "npz":
        np.savez(path, **dict(zip(IDS, VECTORS, strict=True)))
    elif suffix == "json":
        path.write_text(json.dumps(dict(zip(IDS, VECTORS.tolist(), strict=True))))
    else:
        (torch.save if suffix == "pt" else safetensors.torch.save_file)(tensors, path)
    (folder / "utt2spk").write_text("\n".join(map(" ".join, zip(IDS, SPEAKERS, strict=True))))
    return path


def one_file_each(folder, save=np.save, suffix="npy"):
    for utterance, speaker, vector in zip(IDS, SPEAKERS, VECTORS, strict=True):
        (folder / speaker).mkdir()
        save(folder / speaker / f"{utterance}.{suffix}", vector)
    return folder


def plurals(folder):
    np.savez(folder / "e.npz", utterances=IDS, speakers=SPEAKERS, embeddings=VECTORS)
    return folder / "e.npz"


def records(folder):
    rows = zip(IDS, SPEAKERS, VECTORS.tolist(), strict=True)
    (folder / "e.jsonl").write_text("\n".join(json.dumps({"id": u, "spk": s, "emb": v}) for u, s, v in rows))
    return folder / "e.jsonl"


WRITERS = {
    **{f"{suffix} by id": partial(by_id, suffix=suffix) for suffix in ("npz", "pt", "json", "safetensors")},
    "npy folder": one_file_each,
    "pt folder": lambda f: one_file_each(f, lambda path, v: torch.save(torch.tensor(v), path), "pt"),
    "plural names": plurals,
    "json lines": records,
    "npz": npz,
    "npz of bytes and doubles": lambda f: npz(
        f, utterance=np.array(IDS, "S"), embedding=VECTORS[:, None].astype(float)
    ),
    "csv": delimited,
    "tsv": lambda f: delimited(f, "\t"),
    "decimal commas": lambda f: delimited(f, ";", ","),
    "printed lists": printed,
    "parquet": columnar,
    "wide parquet": lambda f: columnar(f, wide=True),
    "ark": kaldi,
    "ark of doubles": lambda f: kaldi(f, vectors=VECTORS.astype(float)),
    "ark of rows": lambda f: kaldi(f, vectors=VECTORS[:, None]),
    "text ark": lambda f: kaldi(f, text=True),
    "scp": lambda f: kaldi(f, "scp"),
    "text scp": lambda f: kaldi(f, "scp", text=True),
    "kaldi folder": lambda f: kaldi(f).parent,
    "utt-level": utt_level,
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_vectors(tmp_path, form):
    found = read_embeddings(WRITERS[form](tmp_path))
    assert found.utterance.tolist() == ["007", "u10", "u2"]
    assert found.speaker.tolist() == ["007", "7", "NA"]
    np.testing.assert_array_equal(found.embedding, VECTORS[[1, 0, 2]], strict=True)


@given(
    form=st.sampled_from(sorted(WRITERS.keys() - {"utt-level", "kaldi folder", "npy folder", "pt folder"})),
    data=st.data(),
)
def test_damage_gives_a_sentence_or_sound_vectors(tmp_path_factory, form, data):
    path = WRITERS[form](tmp_path_factory.mktemp("damage"))
    whole = path.read_bytes()
    start = len(whole) * data.draw(st.integers(0, 999)) // 1000
    path.write_bytes(
        whole[:start]
        + data.draw(st.binary(max_size=4))
        + whole[start + data.draw(st.sampled_from([1, 4, 9999])) :]
    )
    with contextlib.suppress(InputError):
        found = read_embeddings(path)
        assert (
            len(set(found.utterance)) == len(found.speaker) == np.isfinite(found.embedding).all(axis=1).sum()
        )


def test_speakers_from_ids_a_pattern_or_lists(tmp_path, refusal):
    np.savez(path := tmp_path / "e.npz", utterance=["19-198-0001", "26-495-0001"], embedding=np.eye(2))
    assert read_embeddings(path).speaker.tolist() == ["19", "26"]
    assert read_embeddings(path, speakers=r"-(\d+)-").speaker.tolist() == ["198", "495"]
    assert read_embeddings(path, known={"19-198-0001": "ann"}).speaker.tolist() == ["ann", "26"]
    np.savez(path, utterance=[1, 2], embedding=np.eye(2))
    assert "--speakers" in refusal(read_embeddings, path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"utterance": ["a", "b", "a"]}, "2 vectors for a"),
        ({"utterance": ["a", "b", " "]}, "blank"),
        ({"speaker": ["a"]}, "each of the 3 vectors"),
        ({"embedding": VECTORS * [[1], [1], [np.nan]]}, "vector of u2"),
        ({"embedding": VECTORS.astype(float) * 1e300}, "infinite"),
        ({"embedding": VECTORS[0]}, "one row of numbers"),
        ({"embedding": VECTORS[:0]}, "one row of numbers"),
    ],
)
def test_bad_arrays(tmp_path, refusal, changes, cause):
    assert cause in refusal(read_embeddings, npz(tmp_path, **changes))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("utterance,speaker,e0,e1\nu,a,1,\n", "blank"),
        ("utterance,speaker,e0,e1\nu,a,1\n", "4 cells, not 3"),
        ("utterance,speaker,x,y\nu,a,1,2\n", "numbered columns"),
        ("utterance,speaker,a0,a1,b0,b1\nu,a,1,2,3,4\n", "one set of numbered"),
        ("utterance,speaker,embedding\nu,a,[1 2 ... 9]\n", "'...'"),
        ("utterance,speaker,embedding\nu,a,1 2\nv,a,1 2 3\n", "differ in length"),
    ],
)
def test_bad_tables(tmp_path, write, refusal, table, cause):
    assert cause in refusal(read_embeddings, write(tmp_path, lists={"e.csv": table}) / "e.csv")


def test_decimal_commas_inside_one_cell(tmp_path, write):
    write(tmp_path, lists={"e.csv": "utterance;speaker;embedding\nu;a;0,5 -0,25\n"})
    assert read_embeddings(tmp_path).embedding.tolist() == [[0.5, -0.25]]


def test_nothing_is_unpickled_or_run(tmp_path, refusal):
    trap = Trap(tmp_path / "ran")
    assert "never loaded" in refusal(read_embeddings, npz(tmp_path, speaker=np.array([trap] * 3)))
    np.save(tmp_path / "x.npy", {"u": trap})
    assert "never loaded" in refusal(read_embeddings, tmp_path / "x.npy")
    (tmp_path / "x.ark").write_bytes(b"u PKL" + pickle.dumps(trap))
    assert "plain vector" in refusal(read_embeddings, tmp_path / "x.ark")
    (tmp_path / "x.scp").write_text(f"u touch {trap.path} |")
    assert "never run" in refusal(read_embeddings, tmp_path / "x.scp")
    torch.save(trap, utt_level(tmp_path) / "trials/utt-level/speaker_vectors.pt")
    assert "plain tensor" in refusal(read_embeddings, tmp_path / "trials")
    assert not trap.path.exists()


def test_a_stale_scp_is_refused(tmp_path, refusal):
    scp = kaldi(tmp_path, "scp")
    pytest.importorskip("kaldiio").save_ark(
        str(tmp_path / "x.ark"), dict(zip(["v10", "008", "v2"], VECTORS, strict=True))
    )
    assert "does not hold u10" in refusal(read_embeddings, scp)


def test_a_confined_scp_does_not_reach_outside(tmp_path, refusal):
    (tmp_path / "upload").mkdir()
    kaldi(tmp_path, "scp").rename(tmp_path / "upload/x.scp")
    assert "not found" in refusal(read_embeddings, tmp_path / "upload", limits=PUBLIC)


def test_small_files_that_expand_are_refused(tmp_path, refusal):
    limits = replace(PUBLIC, table_bytes=100_000)
    np.savez_compressed(tmp_path / "e.npz", utterance=IDS, embedding=np.zeros((3, 50_000)))
    assert "more than" in refusal(read_embeddings, tmp_path / "e.npz", limits=limits)
    table = pa.table({"utterance": ["u" * 5000] * 500, "e0": [1.0] * 500, "e1": [1.0] * 500})
    parquet.write_table(table, tmp_path / "e.parquet")
    assert "not accepted" in refusal(read_embeddings, tmp_path / "e.parquet", limits=limits)
    assert "more than" in refusal(
        read_embeddings, tmp_path / "e.parquet", limits=replace(limits, confined=False)
    )
    torch.save(torch.zeros(1).expand(2, 10**9), utt_level(tmp_path) / "trials/utt-level/speaker_vectors.pt")
    assert "more than" in refusal(read_embeddings, tmp_path / "trials", limits=limits)
