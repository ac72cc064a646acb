"""A headline says only what the data shows: not noise, not luck among attackers, and not the room."""

import csv

import numpy as np
import pytest

import vbe
from tests.made import vectors
from vbe.metrics.intervals import Speakers, share
from vbe.metrics.selection import best_of
from vbe.progress import SILENT
from vbe.tracks import privacy
from vbe.tracks.evidence import Learnt, Split, Vectors
from vbe.tracks.outcome import Outcome, rows
from vbe.tracks.split import Label

pytestmark = pytest.mark.usefixtures("home")


def guessers(seed, speakers, each, count):
    """An outcome whose features know nothing, though one speaker's inputs resemble each other."""
    random, outcome = np.random.default_rng(seed), Outcome("privacy", "embeddings", vbe.Settings(), SILENT)
    labels = [Label(f"{s:02}_{n:02}", f"{s:02}") for s in range(speakers) for n in range(each)]
    split = privacy.plan(outcome, labels, {}, {})
    group = 2 * split.speaker.astype(int) + (split.role == "input")
    for feature in range(count):
        noise = random.normal(size=(len(labels), 8)) + random.normal(size=(2 * speakers, 8))[group]
        outcome.evidence.add(Vectors(split.utterance, noise, "cosine"), f"f{feature}", "anonymised")
    privacy.conclude(outcome)
    return outcome


def test_the_best_of_many_guessers_is_no_leak():
    outcomes = [guessers(seed, 6, 9, 3) for seed in range(12)]
    assert sum(not one.headline.startswith("There is no evidence of a leak") for one in outcomes) <= 1
    figures = [rows(one.figures) for one in outcomes]
    best, allowed = (
        np.mean([max(m.value for m in own if m.metric == name and m.subset == "all") for own in figures])
        for name in ("identification_rate", "strongest_identification_rate")
    )
    assert allowed == pytest.approx(1 / 6, abs=0.06)
    assert best > allowed + 0.08


def test_choosing_costs_a_clear_winner_nothing_and_guessers_all_their_luck():
    random, speaker = np.random.default_rng(0), np.repeat(np.arange(20), 10)

    def chosen(rates):
        hits = random.random((len(rates), 200)) < np.array(rates)[:, None]
        estimates = [share(row, np.ones(200, bool), Speakers(speaker)) for row in hits]
        return estimates, best_of(estimates, hits, speaker)

    estimates, (at, best) = chosen([0.1, 0.8, 0.2])
    assert (at, best) == (1, estimates[1])
    guesses = [chosen([0.2] * 12)[1][1] for _ in range(60)]
    assert np.mean([one.value for one in guesses]) == pytest.approx(0.2, abs=0.01)
    assert np.mean([one.low <= 0.2 <= one.high for one in guesses]) >= 0.95


def test_pure_noise_says_so_first_and_names_no_speaker():
    run = vbe.evaluate_embeddings(vectors(noise=1e4, speakers=40, each=2))
    assert run.headline.startswith("There is no evidence of a leak")
    assert "could hide" in run.headline.split(". ")[0]
    assert "recordings are not known" in run.headline
    assert b"most exposed" not in vbe.export_run(run.id, "html")[1]


def rooms(ids, recordings):
    """Vectors that know the recording and nothing else."""
    random, room = np.random.default_rng(0), np.unique(recordings, return_inverse=True)[1]
    return random.normal(size=(room.max() + 1, 64))[room] + 0.3 * random.normal(size=(len(ids), 64))


def assert_only_the_room_leaks(run):
    assert run.headline.startswith("There is no evidence of a leak across recordings")
    assert max(m.value for m in run.metrics if (m.metric, m.subset) == ("identification_rate", "all")) < 0.1
    assert run.metric("embeddings", "lazy-informed", "identification_rate", "pooled").value > 0.5
    assert not [
        warning for warning in run.warnings if "EER looks" in warning or "anonymised the same" in warning
    ]


@pytest.mark.parametrize(
    "form", ["id1{s:04}/video{r:06}/{n:05}.wav", "id1{s:04}-vi-eo_{r:05}-{n:05}", "column"]
)
def test_the_room_is_not_the_voice(tmp_path, form):
    made = [(s, 10 * s + n % (1 + s % 4), n) for s in range(40) for n in range(24)]
    ids = [f"u{s}x{n}" if form == "column" else form.format(s=s, r=r, n=n) for s, r, n in made]
    with (tmp_path / "v.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["utterance", "speaker", "Session" if form == "column" else "note", *(f"e{n}" for n in range(64))]
        )
        for name, (s, r, _), vector in zip(ids, made, rooms(ids, [r for _, r, _ in made]), strict=True):
            table.writerow([name, f"id1{s:04}", r, *vector])
    assert_only_the_room_leaks(vbe.evaluate_embeddings(tmp_path / "v.csv"))


@pytest.mark.parametrize("listed", [False, True])
def test_nor_is_it_in_librispeech(data, listed):
    ids = sorted(file.stem for file in data.glob("eval/*/*/*.flac"))
    given = {"utterance": ids, "embedding": rooms(ids, [name.rpartition("-")[0] for name in ids])}
    assert_only_the_room_leaks(vbe.evaluate_embeddings(given, lists=data / "vpc-lists" if listed else None))


def test_one_recording_each_is_said():
    made = vectors()
    run = vbe.evaluate_embeddings(made | {"recording": made["speaker"]})
    assert "Too few speakers have a second recording" in run.headline


def test_an_input_is_scored_alone_and_its_label_is_never_seen():
    made = vectors(noise=2)
    first = vbe.get_evidence(vbe.evaluate_embeddings(made).id)
    inputs = np.flatnonzero(first.get(Split).role == "input")
    made["embedding"][inputs[1:]] = made["embedding"][inputs[:0:-1]] + 5
    second = vbe.get_evidence(vbe.evaluate_embeddings(made).id)
    before, after = (one.get(Learnt, "embeddings", "reference-informed", "all") for one in (first, second))
    assert np.array_equal(before.inputs[0], after.inputs[0])
    assert not np.allclose(before.inputs[1], after.inputs[1])


def test_more_utterances_disclose_more():
    run = vbe.evaluate_embeddings(vectors(noise=3, speakers=30, each=30))
    [scenario] = {m.scenario for m in run.metrics if m.subset == "3-utterances"}
    subsets = "all", "3-utterances", "5-utterances", "10-utterances"
    rates, counts = (
        [run.metric("embeddings", scenario, name, one).value for one in subsets]
        for name in ("identification_rate", "input_count")
    )
    assert counts == [600, 180, 120, 60]
    assert rates == sorted(rates)
    assert rates[-1] > 2 * rates[0]


def test_training_vectors_are_semi_informed_only_if_they_are_like_the_rest():
    everyone = vectors(speakers=40)
    tested, training = (
        {key: array[part] for key, array in everyone.items()} for part in (slice(180), slice(180, None))
    )
    assert (
        vbe.evaluate_embeddings(tested, train=training).metric("embeddings", "semi-informed", "eer").value
        < 0.15
    )
    unlike = vbe.evaluate_embeddings(tested, train=training | {"embedding": training["embedding"] + 3})
    assert {m.scenario for m in unlike.metrics} == {"lazy-informed", "reference-informed", "other-trained"}
    assert "not semi-informed" in unlike.warnings[0]
    with pytest.raises(vbe.InputError, match="hold 20 of the evaluated speakers"):
        vbe.evaluate_embeddings(tested, train=everyone)
    with pytest.raises(vbe.InputError, match="vectors of 20 of the evaluated speakers"):
        vbe.evaluate_embeddings(tested, train=training | {"embedding": tested["embedding"]})


def test_a_few_speakers_cannot_clear_the_rest():
    made = vectors(noise=0.1, speakers=40, each=12)
    made["embedding"][:60] = np.random.default_rng(0).normal(size=(60, 16))
    run = vbe.evaluate_embeddings(made | {"recording": np.r_[np.arange(60) % 2, np.zeros(420, int)]})
    assert "for the 5 speakers who have several" in run.headline.split(". ")[0]
    assert "rests on 5 of the 40 speakers" in run.headline
    assert "says nothing about them" in run.warnings[0]


def test_a_trained_attacker_is_never_called_reference_informed():
    run = vbe.evaluate_embeddings(vectors(), scenario="semi-informed")
    assert {m.attacker[:2] for m in run.metrics} == {
        ("embeddings", "semi-informed"),
        ("fusion", "semi-informed"),
    }


def test_a_feature_that_says_nothing_is_pointed_out():
    assert (
        "the same vector" in vbe.evaluate_embeddings(vectors() | {"embedding": np.ones((90, 4))}).warnings[0]
    )
