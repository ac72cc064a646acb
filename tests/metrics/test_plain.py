"""The functions on plain arrays."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from speechbrain.utils.metric_stats import EER

import vbe
from tests.made import vectors
from vbe.metrics.ranks import Ranks
from vbe.metrics.similarity import centroids, unit
from vbe.tracks.evidence import Split


def test_scores_and_ranks_give_a_runs_figures(home):
    made = vectors(noise=1.5)
    run = vbe.evaluate_embeddings(made)
    evidence = vbe.get_evidence(run.id)
    enrolled = evidence.get(Split).role == "reference"
    names, means = centroids(made["embedding"][enrolled], made["speaker"][enrolled])
    scores, speakers = unit(made["embedding"][~enrolled]) @ unit(means).T, made["speaker"][~enrolled]
    ranks = evidence.get(Ranks, "embeddings", "lazy-informed", "all")
    for figures in (
        vbe.disclosure(scores, speakers, names),
        vbe.disclosure(scores.tolist(), speakers.astype(int)),
        vbe.disclosure_from_ranks(ranks.better + 1, 10, ranks.speaker),
    ):
        assert {"mean_disclosure", "identification_rate", "mean_disclosure_floor"} <= set(figures)
        for name, figure in figures.items():
            row = run.metric("embeddings", "lazy-informed", name)
            assert (figure.value, figure.low, figure.high) == pytest.approx((row.value, row.low, row.high))


def test_eer_is_speechbrains_and_speakers_widen_its_interval():
    random = np.random.default_rng(0)
    speakers, targets = np.repeat(np.arange(20), 200), np.arange(4000) % 2 == 0
    scores = random.normal(size=4000) + targets * random.normal(2, 1, 20)[speakers]
    alone, grouped = vbe.eer(scores, targets), vbe.eer(scores, targets.astype(int), speakers)
    expected = EER(torch.tensor(scores[targets]), torch.tensor(scores[~targets]))[0]
    assert alone.value == grouped.value == pytest.approx(expected, abs=1e-6)
    assert grouped.low < alone.low < alone.value < alone.high < grouped.high


def test_arr():
    assert vbe.arr([0.4, 0.5, 0.8], [0.75, 0.6, 0.1], 0.75).value == 0.5
    assert vbe.arr([0.9], [0.9], 0.75).value is None


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vbe.disclosure(np.eye(3), ["a", "b", "c"]), "has no column"),
        (lambda: vbe.disclosure(np.eye(3), [0, 1]), "one entry for each"),
        (lambda: vbe.disclosure(np.eye(3) * np.nan, [0, 1, 2]), "NaN"),
        (lambda: vbe.disclosure_from_ranks([0, 1], 5), "from 1 to"),
        (lambda: vbe.eer([0.1, 0.2], [1, 1]), "both must occur"),
        (lambda: vbe.eer([0.1, 0.2], [1, -1]), "true or false"),
        (lambda: vbe.eer(np.arange(100), np.arange(100) < 50), "distances"),
        (lambda: vbe.arr([0.1], [0.2, 0.3], 0.5), "one length"),
    ],
)
def test_bad_arrays_are_refused(call, cause):
    with pytest.raises(vbe.InputError, match=cause):
        call()


def test_they_need_no_store_and_no_torch(cold_home):
    script = "import sys, vbe; vbe.eer([0, 1], [0, 1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not cold_home.exists()
