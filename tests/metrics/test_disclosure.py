import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, stats

from vbe.metrics import disclosure as srd
from vbe.metrics.fit import beta_binomial, fit, parameters
from vbe.metrics.ranks import Ranks, histogram, rank, with_fewer_references
from vbe.metrics.similarity import Scores, centroids, compare

# Published in Chandra et al. (arXiv:2605.07291): MaxD, MeanD, IdR %, rank spread %, for N = 40.
PAPER = {
    "Original": (4.50, 2.75, 56.62, 15.0),
    "B3": (2.35, 0.59, 12.74, 37.5),
    "B4": (2.30, 0.41, 12.37, 35.0),
    "B5": (1.60, 0.12, 7.62, 32.5),
    "T8-5": (0.88, 0.02, 4.62, 27.5),
    "T10-2": (4.79, 3.39, 69.37, 10.0),
    "T12-5": (1.10, 0.05, 5.37, 37.5),
    "T25-1": (0.96, 0.02, 4.87, 30.0),
}


def ranks_of(matrix, own):
    matrix, own = np.asarray(matrix, float), np.asarray(own)
    return rank(Scores(own, matrix.shape[1], matrix.__getitem__), np.arange(len(own)), own)


def values(ranks):
    return {name: estimate.value for name, estimate in srd.disclosure(ranks).items()}


@pytest.mark.parametrize("system", PAPER)
def test_some_beta_binomial_gives_each_row_of_the_papers_table(system):
    max_d, mean_d, idr, spread = PAPER[system]
    betas = np.geomspace(0.3, 30, 300)
    alphas = [
        optimize.brentq(lambda a, b=b: beta_binomial(40, a, b)[0] - idr / 100, 1e-6, 100) for b in betas
    ]
    p = beta_binomial(40, np.array(alphas), betas)
    matches = (
        (np.abs(srd.max_disclosure(p) - max_d) <= 0.01)
        & (np.abs(srd.mean_disclosure(p) - mean_d) <= 0.01)
        & np.isclose(srd.rank_spread(p), spread / 100)
    )
    assert matches.any()
    assert srd.identification_rate(p) == pytest.approx(idr / 100)


def test_figures_by_hand():
    p = np.array([0.5, 0.25, 0.25, 0.0])
    assert srd.mean_disclosure(p) == pytest.approx(0.5)
    assert srd.max_disclosure(p) == pytest.approx(1)
    assert srd.rank_spread(p) == 0.25


@pytest.mark.parametrize(("alpha", "beta"), [(0.2, 4.0), (0.7, 1.3), (1.0, 1.0), (2.0, 0.8), (3.0, 40.0)])
def test_the_fit_recovers_known_parameters(alpha, beta):
    truth = stats.betabinom(39, alpha, beta)
    exact = truth.pmf(np.arange(40))
    assert beta_binomial(40, alpha, beta) == pytest.approx(exact)
    assert np.ravel(parameters(exact[None], 10**6)) == pytest.approx([alpha, beta], rel=1e-3)
    sample = np.bincount(truth.rvs(200_000, random_state=1), minlength=40) / 200_000
    assert np.ravel(parameters(sample[None], 200_000)) == pytest.approx([alpha, beta], rel=0.05)


def test_the_fit_agrees_with_a_general_constrained_optimiser():
    p = np.random.default_rng(3).dirichlet(30 / np.arange(1, 21) ** 1.2)

    def log_pmf(x):
        return stats.betabinom.logpmf(np.arange(20), 19, *np.exp(x))

    at_rank_one = {"type": "eq", "fun": lambda x: log_pmf(x)[0] - np.log(p[0])}
    best = optimize.minimize(lambda x: -p @ log_pmf(x), [0, 0], constraints=at_rank_one, tol=1e-12)
    assert fit(p[None], 500)[0] == pytest.approx(np.exp(log_pmf(best.x)), abs=1e-5)


@given(arrays(int, st.integers(2, 30), elements=st.integers(0, 50)).filter(np.any))
def test_any_histogram_has_a_fit_that_keeps_rank_one(counts):
    p = counts / counts.sum()
    fitted = fit(p[None], counts.sum())[0]
    assert fitted.sum() == pytest.approx(1)
    if p[0] > 0:
        assert fitted[0] == pytest.approx(p[0])
    for q in (p, fitted):
        assert 0 <= srd.mean_disclosure(q) <= srd.max_disclosure(q) + 1e-6 <= np.log2(len(p)) + 1e-5


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
@pytest.mark.parametrize("scale", [0, 1e-6, 1, 1e6])
def test_identical_vectors_disclose_nothing(distance, scale):
    vectors = np.tile(scale * np.random.default_rng(0).normal(size=192).astype("f4"), (37 * 7, 1))
    own = np.arange(len(vectors)) % 37
    ranks = rank(compare(vectors, centroids(vectors[:100], own[:100])[1], own, distance), own, own)
    figures = values(ranks)
    for name in ("mean_disclosure", "max_disclosure", "rank_spread"):
        assert figures[name] == figures[f"{name}_fit"] == 0
    assert figures["identification_rate"] == pytest.approx(1 / 37)


def test_ties_share_their_ranks():
    assert histogram(ranks_of([[0.9, 0.5, 0.5, 0.1]], [1])) == pytest.approx([0, 0.5, 0.5, 0])


def test_every_input_at_rank_one():
    figures = values(ranks_of(np.eye(8), np.arange(8)))
    assert figures["mean_disclosure"] == figures["mean_disclosure_fit"] == pytest.approx(3)


def test_no_input_at_rank_one():
    figures = values(ranks_of(-np.eye(8), np.arange(8)))
    assert figures["identification_rate"] == 0
    assert figures["identification_rate_fit"] == pytest.approx(0.5 / 8)
    assert figures["mean_disclosure"] == pytest.approx(3)


def test_two_references_are_their_own_fit():
    figures = values(ranks_of([[1, 0], [1, 0], [0, 1], [1, 0]], [0, 0, 1, 1]))
    assert figures["mean_disclosure_fit"] == figures["mean_disclosure"] == pytest.approx(0.18872, abs=1e-5)


@given(arrays(int, (12, 5), elements=st.integers(0, 3)))
def test_histogram_and_input_disclosure_with_ties(matrix):
    own = np.arange(12) % 5
    ranks = ranks_of(matrix, own)
    expected = np.zeros(5)
    for row, column in zip(matrix, own, strict=True):
        places = np.flatnonzero(np.sort(row)[::-1] == row[column])
        expected[places] += 1 / len(places) / 12
    assert histogram(ranks) == pytest.approx(expected)
    assert srd.input_disclosure(ranks).mean() == pytest.approx(srd.mean_disclosure(expected), abs=1e-8)


def test_euclidean_ranks_match_scipy():
    from scipy.spatial.distance import cdist

    random = np.random.default_rng(0)
    inputs, references = random.normal(100, 1, (200, 9)), random.normal(100, 1, (20, 9))
    own = np.arange(200) % 20
    ranks = rank(compare(inputs, references, own, "euclidean"), own, own)
    assert (ranks.better == ranks_of(-cdist(inputs, references), own).better).all()


@pytest.mark.parametrize("fewer", [2, 3, 5, 7])
def test_fewer_references_match_trying_every_subset(fewer):
    from itertools import combinations

    matrix = np.random.default_rng(fewer).integers(0, 6, (30, 7))  # coarse scores, so there are ties
    subsets = [(0, *others) for others in combinations(range(1, 7), fewer - 1)]
    brute = np.mean([histogram(ranks_of(matrix[:, subset], [0] * 30)) for subset in subsets], axis=0)
    assert with_fewer_references(histogram(ranks_of(matrix, [0] * 30)), fewer) == pytest.approx(brute)


def test_the_fit_test_tells_a_beta_binomial_from_two_humps():
    random = np.random.default_rng(0)
    speaker = np.arange(800) % 40

    def fit_p(better):
        return values(Ranks(speaker, speaker, better, np.ones(800, int), 40))["fit_p"]

    assert fit_p(stats.betabinom.rvs(39, 0.5, 2, size=800, random_state=random)) > 0.05
    assert fit_p(random.binomial(39, random.choice([0.02, 0.6], 800))) < 0.01
