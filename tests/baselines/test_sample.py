import numpy as np

from vbe.corpus.reading import open_speech
from vbe.features.dvector import DVector
from vbe.models.extraction import extract
from vbe.sample import SPEECH


def test_the_sample_is_small_complete_and_labelled_synthetic():
    assert sum(path.stat().st_size for path in SPEECH.rglob("*") if path.is_file()) < 2_000_000
    with open_speech({"sample": SPEECH}) as corpora:
        sample = corpora["sample"]
    assert not sample.left_out
    assert len(sample.speakers) == len(sample.genders) == 12
    assert all(speaker.startswith("synthetic") for speaker in sample.speakers)
    assert len({utterance.text for utterance in sample.utterances if utterance.text}) == 120


def test_the_voices_can_be_told_apart():
    with open_speech({"sample": SPEECH}) as corpora:
        some = [utterance for utterance in corpora["sample"].utterances if utterance.id[-2:] <= "04"]
        vectors = np.reshape(extract(DVector(), some), (12, 4, -1))
    scores = vectors[:, 0] @ vectors[:, 1:].mean(axis=1).T
    assert scores.argmax(axis=1).tolist() == list(range(12))
