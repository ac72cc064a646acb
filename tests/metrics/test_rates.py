import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbe.metrics import eer as eer_module
from vbe.metrics.arr import arr_curve, mean_over_verifiers, restoration
from vbe.metrics.eer import Trials, all_trials, eer, eer_threshold, implied_identification_rate
from vbe.metrics.intervals import Estimate, difference
from vbe.metrics.similarity import Scores, compare
from vbe.metrics.wer import word_error_rate


def trials_of(targets, others):
    score = np.r_[targets, others].astype(float)
    speaker = np.arange(len(score)) % 4
    return Trials(score, speaker, (speaker + (np.arange(len(score)) >= len(targets))) % 4)


@pytest.mark.parametrize("decimals", [1, 6])
@pytest.mark.parametrize("seed", range(4))
def test_eer_is_speechbrains(seed, decimals):
    import torch
    from speechbrain.utils.metric_stats import EER

    random = np.random.default_rng(seed)
    targets, others = random.normal(1.5, 1, 97).round(decimals), random.normal(0, 1, 701).round(decimals)
    expected, _ = EER(torch.tensor(targets), torch.tensor(others))
    assert eer(trials_of(targets, others)).value == pytest.approx(expected, abs=1e-6)


@given(*[st.lists(st.integers(-5, 5), min_size=1, max_size=20)] * 2)
def test_eer_is_a_rate_inside_its_interval_whatever_the_scale(targets, others):
    result = eer(trials_of(targets, others))
    assert 0 <= (result.low or 0) <= result.value <= (result.high or 1) <= 1
    assert eer(trials_of(np.exp(targets), np.exp(others))).value == result.value


def test_degenerate_eers():
    assert eer(trials_of([1, 1], [1, 1, 1])).value == 0.5
    assert eer(trials_of([1, 2], [])).value is None
    separated = trials_of([0.8, 0.9, 0.85, 0.95], [0.1, 0.4, 0.2, 0.3])
    assert eer(separated).value == 0 < eer(separated).high
    assert eer_threshold(separated) == pytest.approx(0.6)


def test_identical_vectors_have_an_eer_of_one_half():
    vectors, own = np.tile(np.random.default_rng(0).normal(size=77), (111, 1)), np.arange(111) % 37
    assert eer(all_trials(compare(vectors, vectors[:37], own, "cosine"))).value == 0.5


def test_sampling_non_targets_keeps_the_eer(monkeypatch):
    own = np.arange(2000) % 200
    matrix = np.random.default_rng(0).normal(size=(2000, 200)) + 2 * np.eye(200)[own]
    scores = Scores(own, 200, matrix.__getitem__)
    every = all_trials(scores)
    assert np.array_equal(np.sort(every.score), np.sort(matrix.ravel()))
    monkeypatch.setattr(eer_module, "MAX_TRIALS", 100_000)
    some = all_trials(scores)
    assert (len(some.score), some.target.sum()) == (100_000, 2000)
    assert eer(some).value == pytest.approx(eer(every).value, abs=0.003)
    identified = np.mean(matrix.argmax(axis=1) == own)
    assert implied_identification_rate(eer(every).value, 200) == pytest.approx(identified, abs=0.03)


def test_a_score_equal_to_the_threshold_is_verified():
    protected, purified = np.array([0.75, 0.74, 0.74, 0.9]), np.array([0.9, 0.75, 0.7499, 0.2])
    figures = {k: e.value for k, e in restoration(protected, purified, 0.75, np.arange(4)).items()}
    assert (figures["restored_count"], figures["blocked_count"], figures["arr"]) == (1, 2, 0.5)
    assert (figures["blocked"], figures["broken"], figures["broken_count"]) == (0.5, 0.5, 1)
    assert arr_curve(protected, purified, np.array([0.5, 0.75])) == pytest.approx([np.nan, 0.5], nan_ok=True)


def test_arr_is_undefined_when_nothing_was_blocked():
    figures = restoration(np.full(4, 0.9), np.full(4, 0.9), 0.75, np.arange(4))
    assert figures["arr"] == Estimate(None)
    assert figures["blocked_count"].value == 0
    assert mean_over_verifiers([figures["arr"]]) == Estimate(None)


def test_four_of_four_is_not_certain():
    arr = restoration(np.zeros(4), np.ones(4), 0.5, np.arange(4))["arr"]
    assert arr.value == arr.high == 1
    assert arr.low < 0.5
    half = restoration(np.zeros(4), np.arange(4) % 2, 0.5, np.arange(4))["arr"]
    assert mean_over_verifiers([arr, Estimate(None), half]).value == 0.75


def test_corpus_and_mean_wer_differ_and_an_empty_reference_is_defined():
    figures = word_error_rate(np.array([1, 2, 1]), np.array([10, 2, 0]), np.arange(3))
    assert figures["wer"].value == pytest.approx(4 / 12)
    assert figures["mean_utterance_wer"].value == pytest.approx(0.55)
    assert word_error_rate(np.array([3]), np.array([0]), np.arange(1))["wer"].value is None


def test_a_difference_between_certain_looking_rates_is_not_certain():
    none, both = (restoration(np.zeros(2), np.full(2, score), 0.5, np.arange(2))["arr"] for score in (0, 1))
    gap = difference(both, none)
    assert gap.low < 0 < gap.value == gap.high == 1


def test_a_verifier_with_one_blocked_utterance_leaves_means_comparable():
    speaker = np.arange(200) % 40
    lone = restoration(np.sign(np.arange(200)), np.ones(200), 0.5, speaker)["arr"]
    assert (lone.low, lone.high) == (0, 1)
    weak, strong = (
        mean_over_verifiers([restoration(np.zeros(200), np.arange(200) < n, 0.5, speaker)["arr"], lone])
        for n in (10, 190)
    )
    assert (weak.value, strong.value) == pytest.approx((0.525, 0.975))
    assert difference(strong, weak).value == pytest.approx(0.45)
    assert difference(strong, weak).low is not None
