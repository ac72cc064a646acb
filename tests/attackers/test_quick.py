from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from vbe.attackers import quick, whitening
from vbe.attackers.held_back import hold_back
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError
from vbe.features.f0 import F0
from vbe.features.phone import Phone
from vbe.features.source_filter.excitation import Excitation
from vbe.features.source_filter.formants import Formants
from vbe.features.transformer.encoder import Encoder
from vbe.metrics.eer import eer
from vbe.metrics.similarity import unit
from vbe.models.extraction import extract


def only(corpus, speakers):
    return replace(corpus, utterances=tuple(u for u in corpus.utterances if u.speaker in speakers))


def shuffled(corpus):
    labels = np.random.default_rng(0).permutation([u.speaker for u in corpus.utterances])
    mixed = (replace(u, speaker=str(s), recording="") for u, s in zip(corpus.utterances, labels, strict=True))
    return replace(corpus, utterances=tuple(mixed))


def error(vectors, corpus):
    return eer(hold_back(corpus.utterances, {}, 0).trials(vectors)).value


def made_up(speakers, utterances):
    ids = [(str(s), f"{s}-{u}") for s in range(speakers) for u in range(utterances)]
    return Corpus(Path(), "", tuple(Utterance(id, speaker, Path(), digest=id) for speaker, id in ids))


@pytest.fixture(scope="module")
def attack(anonymised):
    training, tested = (only(anonymised, anonymised.speakers[half::2]) for half in (0, 1))
    features = {f.card.name: f for f in (Encoder(), Formants(), Excitation(), F0(), Phone())}
    back_ends = {name: quick.fit_back_end(feature, training) for name, feature in features.items()}
    raw = {name: np.stack(extract(feature, tested.utterances)) for name, feature in features.items()}
    adapted = {name: back_ends[name].transform(raw[name]) for name in features}
    return tested, raw, adapted | {"fusion": quick.fuse(adapted, back_ends)}, back_ends


def test_the_back_end_finds_unseen_speakers_under_mcadams(attack):
    tested, raw, adapted, _ = attack
    for name in ("encoder", "formants"):  # McAdams leaves the excitation as it is
        assert error(adapted[name], tested) < error(raw[name], tested) - 0.05, name
    assert max(error(adapted[name], tested) for name in quick.FEATURES) < 0.3
    assert error(adapted["fusion"], tested) < min(
        0.15, np.mean([error(adapted[n], tested) for n in quick.FEATURES])
    )


def test_shuffled_speakers_stay_at_chance(attack):
    tested, raw, adapted, _ = attack
    mixed = shuffled(tested)
    for name, vectors in adapted.items():
        assert error(vectors, mixed) == pytest.approx(0.5, abs=0.09), name
    # The back end can learn any labels by heart, so this fails if its validation meets speakers it has seen.
    assert eer(quick.fit_to_vectors(raw["encoder"], mixed).held_back).value == pytest.approx(0.5, abs=0.09)


def test_a_vector_is_transformed_alone(attack):
    _, raw, adapted, back_ends = attack
    np.testing.assert_allclose(
        back_ends["encoder"].transform(raw["encoder"][:1])[0], adapted["encoder"][0], atol=1e-5
    )


@pytest.mark.parametrize("size", [8, 200])
def test_whitening_is_the_inverse_root_of_the_covariance(size):
    random, speaker = np.random.default_rng(0), np.repeat(np.arange(10), 5)
    vectors = random.normal(size=(10, size))[speaker] + random.normal(size=(50, size)) * random.uniform(
        1, 3, size
    )
    means = vectors.reshape(10, 5, size).mean(axis=1)
    within = sum(np.cov(rows.T) for rows in vectors.reshape(10, 5, size)) / 10
    scale = np.sqrt(within.diagonal())
    scale = scale.clip(np.median(scale))
    covariance = (within + whitening.BETWEEN_SPEAKERS * np.cov(means.T, ddof=0)) / np.outer(scale, scale)
    root = fractional_matrix_power(covariance + 0.3 * np.eye(size), -0.5).real
    expected = unit((vectors - vectors.mean(axis=0)) / scale @ root)
    np.testing.assert_allclose(
        whitening.fit_whitening(vectors, speaker).apply(vectors, 0.3), expected, atol=1e-4
    )


def test_fusion_gives_noise_little_weight():
    random, corpus = np.random.default_rng(0), made_up(30, 10)
    voices = random.normal(size=(30, 20)).repeat(10, axis=0)
    features = {"voice": voices + random.normal(size=(300, 20)), "noise": random.normal(size=(300, 20))}
    weights = quick.fusion_weights({name: quick.fit_to_vectors(v, corpus) for name, v in features.items()})
    assert weights["voice"] > 0.9
    assert sum(weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("vectors", [np.ones((8, 5)), np.random.default_rng(0).normal(size=(8, 500))])
def test_the_least_training_speech_gives_finite_vectors(vectors):
    back_end = quick.fit_to_vectors(vectors, made_up(quick.LEAST_SPEAKERS, 2))
    fused = quick.fuse({"only": back_end.transform(vectors + 1)}, {"only": back_end})
    np.testing.assert_allclose(np.linalg.norm(fused, axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("corpus", [made_up(3, 20), made_up(100, 1)])
def test_too_little_training_speech_is_refused(corpus):
    with pytest.raises(InputError, match="two utterances or more"):
        quick.check_training(corpus)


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
