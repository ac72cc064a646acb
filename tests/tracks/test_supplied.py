"""Runs from the user's own vectors and scores."""

import csv

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import torch

import vbe
from tests.made import vectors, vectors_file
from vbe.report.leak import leak
from vbe.tracks.evidence import Split

pytestmark = pytest.mark.usefixtures("home")


def write_csv(path, header, rows, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])
    return path


def values(run):
    """The figures of the vectors or scores as they were given."""
    plain = [m for m in run.metrics if m.scenario != "reference-informed" and m.subset == "all"]
    return {m.metric: m.value for m in plain if not m.metric.startswith(("strongest", "attacker", "across"))}


def in_every_format(folder, made):
    rows = list(zip(*(made[key].tolist() for key in ("utterance", "speaker", "embedding")), strict=True))[
        ::-1
    ]
    header, flat = ["utterance", "speaker", *(f"e{n}" for n in range(16))], [[u, s, *e] for u, s, e in rows]
    yield write_csv(folder / "v.csv", header, flat)
    yield write_csv(folder / "v.tsv", header, flat, "\t")
    pyarrow.parquet.write_table(pa.table({key: made[key].tolist() for key in made}), folder / "v.parquet")
    yield folder / "v.parquet"
    for name in ("kaldi", "utt-level"):
        (folder / name).mkdir()
    (folder / "kaldi/utt2spk").write_text("".join(f"{u} {s}\n" for u, s, _ in rows))
    (folder / "kaldi/v.ark").write_text("".join(f"{u} [ {' '.join(map(str, e))} ]\n" for u, _, e in rows))
    yield folder / "kaldi/v.ark"
    torch.save(torch.tensor([e for _, _, e in rows]), folder / "utt-level/speaker_vectors.pt")
    (folder / "utt-level/id2idx").write_text("".join(f"{row[0]} {at}\n" for at, row in enumerate(rows)))
    (folder / "utt-level/idx2spk").write_text("".join(f"{at} {row[1]}\n" for at, row in enumerate(rows)))
    yield folder / "utt-level"


def score_rows(made, split):
    """Cosines computed the plain way."""
    vector = dict(zip(made["utterance"], made["embedding"].astype(float), strict=True))
    ids, speakers = split.of("reference")
    means = {s: np.mean([vector[u] for u in ids[speakers == s]], axis=0) for s in set(speakers)}
    return [
        [u, s, r, vector[u] @ mean / np.linalg.norm(vector[u]) / np.linalg.norm(mean)]
        for u, s in zip(*split.of("input"), strict=True)
        for r, mean in means.items()
    ]


def scores_file(folder, rows):
    return write_csv(folder / "scores.csv", ["utterance", "speaker", "reference", "score"], rows)


@pytest.fixture
def first(tmp_path):
    run = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz", noise=1.5))
    return run, score_rows(vectors(noise=1.5), vbe.get_evidence(run.id).get(Split))


def test_the_same_vectors_give_the_same_figures_in_every_format_and_order(first, tmp_path):
    run, rows = first
    assert 0.2 < values(run)["identification_rate"] < 0.9
    for path in in_every_format(tmp_path, vectors(noise=1.5)):
        assert vbe.evaluate_embeddings(path).metrics == run.metrics, path.name
    assert values(vbe.evaluate_scores(scores_file(tmp_path, rows))) == pytest.approx(values(run))


def test_an_incomplete_matrix_gives_what_it_soundly_can(first, tmp_path):
    _, rows = first
    outsider = [["x1", "stranger", f"{r:03}", 0.1] for r in range(10)]
    run = vbe.evaluate_scores(scores_file(tmp_path, rows[1:] + outsider))
    assert (values(run)["reference_count"], values(run)["input_count"]) == (10, 59)
    assert "N = 10" in run.warnings[0]
    assert (
        "2 inputs are left out: 1 whose speaker is no reference, and 1 that lack a score" in run.warnings[0]
    )


def test_a_sparse_table_gives_only_eer(first, tmp_path):
    random = np.random.default_rng(0)
    run = vbe.evaluate_scores(
        scores_file(tmp_path, [r for r in first[1] if r[1] == r[2] or random.random() < 0.3])
    )
    assert list(values(run)) == ["eer", "rocch_eer", "cllr", "cllr_min", "linkability", "linkability_floor"]
    assert "allow no ranking" in run.headline


def test_scores_with_no_target_trial_are_refused(first, tmp_path):
    with pytest.raises(vbe.InputError, match="no speaker is among the references"):
        vbe.evaluate_scores(scores_file(tmp_path, [[u, f"spk{s}", r, x] for u, s, r, x in first[1]]))


def test_original_vectors_add_scenarios(tmp_path):
    run = vbe.evaluate_embeddings(
        vectors_file(tmp_path / "a.npz", noise=3, seed=1),
        original=vectors_file(tmp_path / "o.npz", noise=0.2),
    )
    rates = {
        m.scenario: m.value for m in run.metrics if (m.metric, m.subset) == ("identification_rate", "all")
    }
    assert rates["original"] == 1 > rates["ignorant"] > rates["lazy-informed"]
    assert "original" not in run.headline
    assert not run.warnings
    assert "swapped" in vbe.evaluate_embeddings(tmp_path / "o.npz", original=tmp_path / "a.npz").warnings[0]


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_one_vector_for_everyone_discloses_nothing(tmp_path, distance):
    np.savez(tmp_path / "same.npz", **vectors() | {"embedding": np.full((90, 16), 0.3)})
    found = values(vbe.evaluate_embeddings(tmp_path / "same.npz", distance=distance))
    assert (found["mean_disclosure"], found["eer"], found["permutation_p"]) == (0, 0.5, 1)


def test_purification_from_scores(tmp_path):
    rows = [["a", 0.4, 0.75], ["b", 0.5, 0.6], ["c", 0.75, 0.1]]
    path = write_csv(tmp_path / "s.csv", ["utterance", "protected", "purified"], rows)
    run = vbe.evaluate_purification_scores(path, 0.75)
    assert (values(run)["arr"], values(run)["broken"]) == (0.5, 1)
    assert "1 of 2" in run.headline


def test_distances_and_top_scores_are_refused(first, tmp_path):
    rows = first[1]
    with pytest.raises(vbe.InputError, match="look like distances"):
        vbe.evaluate_scores(scores_file(tmp_path, [[*row[:3], -row[3]] for row in rows]))
    tops = [
        row for at in range(0, len(rows), 10) for row in sorted(rows[at : at + 10], key=lambda r: r[3])[-2:]
    ]
    with pytest.raises(vbe.InputError, match="only the top scores"):
        vbe.evaluate_scores(scores_file(tmp_path, tops))
    with pytest.raises(vbe.InputError, match="leave the lists out"):
        vbe.evaluate_scores(scores_file(tmp_path, rows), lists=tmp_path)


@pytest.mark.parametrize(("speakers", "verdict"), [(3, "too few speakers"), (10, "differs from perfect")])
def test_a_total_leak_is_never_called_perfect(tmp_path, speakers, verdict):
    run = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz", noise=0.1, speakers=speakers))
    assert verdict in leak(run.metrics)


def test_too_many_speakers_are_refused(tmp_path):
    with pytest.raises(vbe.InputError, match="too many to rank"):
        vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz", speakers=25_001, each=2))


def test_a_kaldi_folder_of_x_vectors(data):
    run = vbe.evaluate_embeddings(data / "vpc2020/xvectors", lists=data / "vpc2020/lists", store=False)
    rates = [run.metric("embeddings", "lazy-informed", "eer", f"libri_test_trials_{g}").value for g in "fm"]
    assert rates == pytest.approx([0.2956, 0.2915], abs=5e-5)


def test_vectors_pair_under_longer_names(tmp_path):
    plain, original = vectors(noise=3, seed=1), vectors(noise=0.2)
    clean = vbe.evaluate_embeddings(plain, original=original, store=False)
    longer = original | {"utterance": [f"{name}_orig.wav" for name in original["utterance"]]}
    run = vbe.evaluate_embeddings(plain, original=longer, store=False)
    assert run.metrics == clean.metrics
    assert "were paired" in run.warnings[0]


# At 0.5 one target in four is missed, and one non-target in four let in.
PAIRS = [("a1", "a2", 0.9), ("a1", "a3", 0.8), ("b1", "b2", 0.7), ("c1", "c2", 0.4)]
PAIRS += [("a1", "b1", 0.6), ("a2", "b2", 0.3), ("b1", "c2", 0.2), ("c1", "a3", 0.1)]


@pytest.mark.parametrize(
    ("trial", "score"),
    [
        ("{bit} {a}.wav {b}.wav", "{a}.wav {b}.wav {score}"),
        ("{bit} {a}.wav {b}.wav", "{score} {a} {b}"),
        ("{a} {b} {word}", "{a} {b} {score}"),
        ("{bit} {a}.wav {b}.wav", "{a} {b} {bit} {score}"),
        (None, "{a} {b} {bit} {score}"),
        (None, "{a}\t{b}\t{score}\t{word}"),
        (None, "{bit},{a},{b},{score}"),
    ],
)
def test_trials_of_utterance_against_utterance(tmp_path, trial, score):
    def written(name, form):
        fields = ((a, b, x, a[0] == b[0]) for a, b, x in PAIRS)
        lines = [
            form.format(a=a, b=b, score=x, bit=int(t), word="non" * (not t) + "target")
            for a, b, x, t in fields
        ]
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    run = vbe.evaluate_scores(written("out.txt", score), lists=trial and written("mine.txt", trial))
    assert [m.value for m in run.metrics if m.metric == "eer"] == [0.25]
    assert vbe.recompute_run(run.id) == list(run.metrics)
    assert not run.warnings


def test_pairs_that_lack_scores_or_contradict_each_other(tmp_path):
    (tmp_path / "trials").write_text("".join(f"{int(a[0] == b[0])} {a} {b}\n" for a, b, _ in PAIRS))
    (tmp_path / "scores").write_text("".join(f"{a} {b} {x}\n" for a, b, x in PAIRS[1:]))
    assert "1 trials" in vbe.evaluate_scores(tmp_path).warnings[0]
    with pytest.raises(vbe.InputError, match="takes your own scores"):
        vbe.evaluate_embeddings(vectors(), lists=tmp_path)
    with pytest.raises(vbe.InputError, match="If it is the list of trials"):
        vbe.evaluate_scores(tmp_path / "trials")
    (tmp_path / "trials").write_text("1 a1 a2\n1 a1 a3\n0 a2 a3")
    with pytest.raises(vbe.InputError, match="target trials join it to"):
        vbe.evaluate_scores(tmp_path)


def test_a_sparse_table_costs_what_its_rows_do(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        [f"u{n}", f"s{n % 500}", f"s{(n + step) % 500}", random.normal(2 * (not step))]
        for n in range(4000)
        for step in (0, 1 + n % 499)
    ]
    run = vbe.evaluate_scores(scores_file(tmp_path, rows))
    assert values(run)["eer"] == pytest.approx(0.159, abs=0.02)
    assert sum(len(content) for _, content in vbe.get_evidence(run.id).files()) < 50 * len(rows)
