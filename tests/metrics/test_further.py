"""The figures that other tools report, against published values and against slow, literal readings."""

import json

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.special import log_softmax
from scipy.stats import zscore
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import vbe
from tests.made import vectors
from vbe.metrics.calibration import cllr, cllr_min, rocch_eer
from vbe.metrics.eer import Trials, all_trials
from vbe.metrics.linkability import linkability
from vbe.metrics.local_disclosure import local_disclosure
from vbe.metrics.similarity import Scores
from vbe.metrics.singling_out import singling_out


def table(shift, speakers=40, each=16, seed=0, uneven=0.0):
    """`uneven` spreads how easily the speakers are recognised."""
    random, own = np.random.default_rng(seed), np.repeat(np.arange(speakers), each)
    matrix = random.normal(size=(len(own), speakers))
    matrix[np.arange(len(own)), own] += shift + uneven * random.normal(size=speakers)[own]
    return Scores(own, speakers, matrix.__getitem__)


@pytest.mark.parametrize(
    "name", [f"{one}_{gender}" for one in ("original", "ignorant", "lazy") for gender in "fm"]
)
def test_the_published_figures_of_voiceprivacy_2020(data, name):
    folder = data / "vpc2020/scores" / name
    run = vbe.evaluate_scores(folder / "scores", lists=folder, store=False)
    found = {m.metric: m for m in run.metrics}
    published = json.loads((data / "vpc2020/published.json").read_text())[name]
    for metric, within in {
        "cllr": 0.002,
        "cllr_min": 0.002,
        "rocch_eer": 0.0002,
        "linkability": 0.005,
    }.items():
        assert found[metric].value == pytest.approx(published[metric], abs=within)
        assert found[metric].low <= found[metric].value <= found[metric].high


@pytest.mark.parametrize("shift", [-1, 0.5, 2, 20])
def test_the_hull_with_tied_scores(shift):
    random = np.random.default_rng(0)
    speaker, reference = random.integers(5, size=(2, 200))
    target = speaker == reference
    trials = Trials((random.normal(size=200) + shift * target).round(1), speaker, reference)
    false_alarms, hits, _ = roc_curve(target, trials.score)
    hull = ConvexHull([*np.c_[1 - hits, false_alarms], (1, 1)])
    crossing = max(-offset / (x + y) for x, y, offset in hull.equations if x + y < -1e-9)
    assert rocch_eer(trials).value == pytest.approx(crossing, abs=1e-9)

    weights = np.where(target, 1 / target.sum(), 1 / (~target).sum())
    belief = IsotonicRegression().fit_transform(trials.score, target, sample_weight=weights)
    assert cllr_min(trials).value == pytest.approx(
        -weights @ np.log2(np.where(target, belief, 1 - belief)) / 2
    )


def test_scores_that_are_all_alike_disclose_nothing():
    scores = Scores(np.repeat(np.arange(8), 5), 8, np.zeros((40, 8)).__getitem__)
    trials = all_trials(scores)
    assert [one(trials).value for one in (cllr, cllr_min, rocch_eer)] == pytest.approx([1, 1, 0.5])
    assert linkability(trials)["linkability"].value == 0
    assert local_disclosure(scores)["local_disclosure"].value == 0
    found = singling_out(Scores(np.repeat(np.arange(40), 16), 40, np.ones((640, 40)).__getitem__))
    assert found["singling_out"].value == pytest.approx(found["singling_out_floor"].value, abs=0.02)


@pytest.mark.parametrize("extreme", [-1e6, 1e6])
def test_an_extreme_score_does_not_hide_linkability(extreme):
    matrix = (scores := table(3)).rows(slice(None)).copy()
    matrix[0, :2] = extreme
    spoilt = Scores(scores.own, scores.references, matrix.__getitem__)
    plain, found = (linkability(all_trials(one))["linkability"].value for one in (scores, spoilt))
    assert found == pytest.approx(plain, abs=0.02) and plain > 0.7


@pytest.mark.parametrize("shift", [0, 2, 3.5, 30])
def test_singling_out_agrees_with_a_literal_simulation(shift):
    scores, random, isolated = table(shift, 20, 10), np.random.default_rng(5), []
    matrix = scores.rows(slice(None)).reshape(20, 10, 20)
    for _ in range(500):
        dealt = np.array([random.permutation(own) for own in matrix])
        calibration = np.sort(dealt[:, 1:].reshape(-1, 20), axis=0)
        isolated.append((dealt[:, 0] > calibration[-10:-8].mean(axis=0)).sum(axis=0) == 1)
    assert singling_out(scores)["singling_out"].value == pytest.approx(np.mean(isolated), abs=0.025)


def test_a_speaker_with_many_inputs_is_singled_out_like_the_rest():
    assert singling_out(table(30, 10, np.array([2, 3, 80, 5, 1, 9, 4, 30, 2, 6])))["singling_out"].value == 1


@pytest.mark.parametrize("shift", [-1, 1, 3, 30])
def test_local_disclosure_agrees_with_scikit_learn(shift):
    scores, bits, weights = table(shift, 20, 10), [], []
    standard, target = zscore(scores.rows(slice(None)), axis=1), scores.own[:, None] == np.arange(20)
    for held in (scores.own % 5 == fold for fold in range(5)):
        regression = LogisticRegression(class_weight="balanced", tol=1e-9, max_iter=1000)
        weights.append(regression.fit(standard[~held].reshape(-1, 1), target[~held].ravel()).coef_.item())
        bits += [*log_softmax(weights[-1] * standard[held], axis=1)[target[held]] / np.log(2) + np.log2(20)]
    found = local_disclosure(scores)
    assert found["local_disclosure"].value == pytest.approx(np.mean(bits), abs=0.002)
    assert found["local_disclosure_weight"].value == pytest.approx(np.mean(weights), abs=0.005)


def test_random_vectors_are_at_chance():
    run = vbe.evaluate_embeddings(vectors(noise=1e6, speakers=40, each=40), store=False)
    found = {m.metric: m for m in run.metrics if m.attacker == ("embeddings", "lazy-informed", "all")}
    assert found["singling_out"].value == pytest.approx(0.37, abs=0.02)
    assert found["singling_out_floor"].value == pytest.approx(0.37, abs=0.01)
    assert found["local_disclosure"].value == pytest.approx(0, abs=0.01)
    assert found["linkability_floor"].low < found["linkability"].value < found["linkability_floor"].high
    for name, chance in {"cllr_min": 1, "rocch_eer": 0.5, "local_disclosure": 0}.items():
        assert found[name].low <= chance <= found[name].high
