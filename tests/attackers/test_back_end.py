from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from vbe.attackers import whitening
from vbe.attackers.back_end import Labelled, fused, learnt_scores, plain_scores
from vbe.attackers.fusion import fusion_weights
from vbe.attackers.length import length_correction
from vbe.attackers.neural.validation import hold_back
from vbe.attackers.training_speech import check_training
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.metrics.similarity import log_odds, unit


def made_up(speakers, utterances):
    ids = [(str(s), f"{s}-{u}") for s in range(speakers) for u in range(utterances)]
    return Corpus(Path(), "", tuple(Utterance(id, speaker, Path(), digest=id) for speaker, id in ids))


def labelled(vectors, each, recording=""):
    speaker = np.repeat(np.arange(len(vectors) // each), each).astype(str)
    return Labelled(vectors, np.strings.zfill(speaker, 3), np.broadcast_to(recording, len(vectors)))


def standard(scores):
    return (scores - scores.mean(axis=1, keepdims=True)) / scores.std(axis=1, keepdims=True)


@pytest.mark.parametrize("size", [8, 200])
def test_scores_are_standardised_cosines_after_the_inverse_root_of_the_covariance(size):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(10, size)).repeat(5, axis=0) + random.normal(
        size=(50, size)
    ) * random.uniform(1, 3, size)
    inputs, means = random.normal(size=(7, size)), vectors.reshape(10, 5, size).mean(axis=1)
    within = sum(np.cov(rows.T) for rows in vectors.reshape(10, 5, size)) / 10
    scale = np.sqrt(within.diagonal())
    scale = scale.clip(np.median(scale))
    covariance = (within + whitening.BETWEEN_SPEAKERS * np.cov(means.T, ddof=0)) / np.outer(scale, scale)
    root = fractional_matrix_power(covariance + 0.3 * np.sqrt(size / 50) * np.eye(size), -0.5).real
    enrolled, tested = (unit((one - vectors.mean(axis=0)) / scale @ root) for one in (vectors, inputs))
    expected = standard(tested @ unit(enrolled.reshape(10, 5, size).mean(axis=1)).T)
    np.testing.assert_allclose(learnt_scores(labelled(vectors, 5), inputs).matrix(), expected, atol=1e-3)
    np.testing.assert_allclose(
        learnt_scores(labelled(vectors, 5), inputs[:1]).matrix(), expected[:1], atol=1e-3
    )


def test_plain_scores_and_their_fusion():
    vectors, inputs = np.random.default_rng(0).normal(size=(2, 12, 4))
    means = vectors.reshape(6, 2, 4).mean(axis=1)
    expected = [
        standard(unit(inputs) @ unit(means).T),
        standard(-np.square(inputs[:, None] - means).sum(axis=2)),
    ]
    parts = [plain_scores(labelled(vectors, 2), inputs, distance) for distance in ("cosine", "euclidean")]
    np.testing.assert_allclose([part.matrix() for part in parts], expected, atol=1e-4)
    np.testing.assert_allclose(
        fused(parts, [1, 3]).matrix(), standard(expected[0] + 3 * expected[1]), atol=1e-4
    )


@pytest.mark.parametrize("taught_by", ["real recordings", "simulated ones"])
def test_training_teaches_what_a_change_of_recording_does(taught_by):
    random = np.random.default_rng(0)

    def rooms(count):
        return np.c_[6 * random.normal(size=(count, 3)), np.zeros((count, 17))]

    def speech(voices, each):
        return (voices + rooms(len(voices))).repeat(each, axis=0) + random.normal(
            0, 0.5, (len(voices) * each, 20)
        )

    voices, others = random.normal(size=(2, 30, 20))
    references, inputs = labelled(speech(voices, 5), 5), speech(voices, 1)
    training = labelled(speech(others.repeat(2, axis=0), 5), 10, np.tile(np.repeat(["a", "b"], 5), 30))
    if taught_by == "simulated ones":
        training = replace(labelled(speech(others, 5), 5), shifts=rooms(50))
    training = replace(training, speaker=np.strings.add("t", training.speaker))
    before, after = (
        np.mean(learnt_scores(references, inputs, one).matrix().argmax(axis=1) == np.arange(30))
        for one in (None, training)
    )
    assert after > max(0.9, before + 0.15)


def test_fusion_gives_little_weight_to_noise_and_to_the_room():
    random, recording = np.random.default_rng(0), np.tile(np.repeat(["a", "b"], 5), 30)
    noise = random.normal(size=(3, 300, 20))
    voice, room = (
        random.normal(size=(30, 20)).repeat(10, axis=0),
        random.normal(size=(60, 20)).repeat(5, axis=0),
    )
    features = {"voice": voice + noise[0], "room": 3 * room + noise[1], "noise": noise[2]}
    weights = fusion_weights({name: labelled(vectors, 10, recording) for name, vectors in features.items()})
    assert weights["voice"] > 0.85
    assert sum(weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("each", [1, 2])
@pytest.mark.parametrize("vectors", [np.ones((8, 5)), np.random.default_rng(0).normal(size=(8, 500))])
def test_the_least_speech_gives_finite_scores(vectors, each):
    known = labelled(vectors, each)
    assert np.isfinite(learnt_scores(known, vectors + 1).matrix()).all()
    assert list(fusion_weights({"a": known, "b": known}).values()) == pytest.approx([0.5, 0.5])


def test_odds_keep_every_rank_even_for_an_outstanding_score():
    scores = np.random.default_rng(0).normal(size=(50, 2000))
    scores[:10, 0] = 1000
    assert np.array_equal(log_odds(standard(scores)).argsort(axis=1), scores.argsort(axis=1))


@pytest.mark.parametrize("corpus", [made_up(3, 20), made_up(100, 1)])
def test_too_little_training_speech_is_refused(corpus):
    with pytest.raises(InputError, match="two utterances or more"):
        check_training(corpus)


def test_held_back_trials_cross_recordings_and_keep_to_one_gender():
    utterances = [
        replace(u, recording=f"{u.speaker}/{i % 3}") for i, u in enumerate(made_up(4, 9).utterances)
    ]
    genders = dict(zip("0123", "ffmm", strict=True))
    design = hold_back(utterances, genders, 0)
    for rows, meets in zip(design.enrolments, design.meets, strict=True):
        enrolled, met = utterances[rows[0]], [utterances[i] for i in design.inputs[meets]]
        assert len(met) == 6 + 9
        assert {genders[u.speaker] for u in met} == {genders[enrolled.speaker]}
        assert not {u.recording for u in met} & {utterances[i].recording for i in rows}


def test_length_alone_identifies_no_one_once_it_is_taken_out():
    random = np.random.default_rng(0)
    seconds = np.exp(np.linspace(0, 2, 20).repeat(10) + random.normal(0, 0.1, (2, 200)))
    references, inputs = np.log(seconds)[..., None] * random.normal(size=6) + random.normal(
        0, 0.1, (2, 200, 6)
    )
    correct = length_correction(references, seconds[0])

    def rate(references, inputs):
        return np.mean(
            learnt_scores(labelled(references, 10), inputs).matrix().argmax(axis=1) == np.arange(200) // 10
        )

    assert rate(references, inputs) > 0.15
    assert rate(correct(references, seconds[0]), correct(inputs, seconds[1])) < 0.09
