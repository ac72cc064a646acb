from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbe.errors import InputError
from vbe.tracks.split import Label, privacy_roles, purification_roles

recordings = st.lists(st.integers(1, 12), min_size=1, max_size=4).filter(lambda sizes: sum(sizes) > 1)
corpora = st.lists(recordings, min_size=2, max_size=6)


def labels_for(corpus):
    return [
        Label(f"{speaker}-{recording}-{n}", str(speaker), f"{speaker}-{recording}")
        for speaker, sizes in enumerate(corpus)
        for recording, size in enumerate(sizes)
        for n in range(size)
    ]


@given(corpora, st.randoms(use_true_random=False))
def test_every_speaker_has_the_same_references_whatever_the_order(corpus, random):
    labels = labels_for(corpus)
    roles, too_few = privacy_roles(labels, 0, None)
    random.shuffle(labels)
    assert privacy_roles(labels, 0, None) == (roles, too_few)
    references = Counter(label.speaker for label, role in roles.items() if role == "reference")
    assert len(set(references.values())) == 1
    assert set(references) == {label.speaker for label, role in roles.items() if role == "input"}
    assert len(references) + len(too_few) == len(corpus)


@given(corpora)
def test_references_and_inputs_come_from_different_recordings_where_they_can(corpus):
    roles, _ = privacy_roles(labels_for([*corpus, [3], [3]]), 0, 2)
    for speaker, sizes in enumerate(corpus):
        own = {label: role for label, role in roles.items() if label.speaker == str(speaker)}
        if len(sizes) > 1 and min(sizes) >= 2:
            used = [
                {label.recording for label in own if own[label] == role} for role in ("reference", "input")
            ]
            assert all(used)
            assert not used[0] & used[1]


def test_a_stray_recording_does_not_leave_one_input():
    roles, _ = privacy_roles(labels_for([[99, 1], [50, 50]]), 0, None)
    assert Counter(label.speaker for label, role in roles.items() if role == "input") == {"0": 90, "1": 50}


def test_the_seed_changes_the_split():
    labels = labels_for([[12], [12]])
    assert privacy_roles(labels, 0, None) != privacy_roles(labels, 1, None)


@pytest.mark.parametrize(
    ("corpus", "cause"), [([[9]], "two speakers"), ([[1], [1], [1]], "needs 2 utterances")]
)
def test_too_little_speech_is_refused(corpus, cause):
    with pytest.raises(InputError, match=cause):
        privacy_roles(labels_for(corpus), 0, None)


def test_clean_speech_is_split_three_ways():
    roles = purification_roles(labels_for([[8], [8]]), None, 0, calibrate=True)
    assert Counter(roles.values()) == {"enrolment": 4, "calibration": 4, "test": 8}
