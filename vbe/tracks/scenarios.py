"""Who is compared with whom: every attacker's scores, from a privacy run's evidence."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vbe.corpus.records import ScoreTable, TrialList
from vbe.metrics.eer import Trials, all_trials, named_trials
from vbe.metrics.similarity import Product, Scores, centroids, compare, log_odds
from vbe.tracks.evidence import Evidence, Learnt, Split, Vectors
from vbe.tracks.split import ranked_inputs

# The version of the speech that gives the references, and the one that gives the inputs. "adapted" is the
# anonymised speech as seen by a network that was trained on other speakers' anonymised speech.
SCENARIOS = {
    "original": ("original", "original"),
    "ignorant": ("original", "anonymised"),
    "lazy-informed": ("anonymised", "anonymised"),
    "semi-informed": ("adapted", "adapted"),
}

Spoken = tuple[np.ndarray, np.ndarray]  # utterances and their speakers
Attacker = tuple[str, ...]  # feature, scenario, subset


@dataclass(frozen=True)
class Ranking:
    """One attacker's inputs against all of its references."""

    attacker: Attacker
    scores: Scores
    inputs: Spoken


def splits(evidence: Evidence) -> dict[str, Split]:
    """By subset."""
    return {key[0] if key else "all": split for key, split in evidence.all(Split).items()}


def rankings(evidence: Evidence) -> Iterator[Ranking]:
    for subset, split in splits(evidence).items():
        enrolled, tested = split.of("reference"), ranked_inputs(split)
        for feature, scenario, references, inputs in _plain(evidence):
            yield Ranking((feature, scenario, subset), score(references, enrolled, inputs, tested), tested)
        for attacker, learnt in evidence.all(Learnt).items():
            if attacker[2] == subset:
                yield Ranking(attacker, _learnt(learnt, learnt.reference.searchsorted(tested[1])), tested)
    for attacker, table in evidence.all(ScoreTable).items():
        rows, columns = complete_part(table)
        if len(rows):
            inside = np.isin(table.row, rows) & np.isin(table.column, columns)
            matrix, speaker = table.score[inside].reshape(len(rows), -1), table.speaker[rows]
            scores = Scores(table.reference[columns].searchsorted(speaker), len(columns), matrix.__getitem__)
            yield Ranking(attacker, scores, (table.utterance[rows], speaker))


def verifications(evidence: Evidence) -> Iterator[tuple[Attacker, Trials]]:
    """The listed or given trials, or else every input against every reference."""
    lists, tables, learnt = evidence.all(TrialList), evidence.all(ScoreTable), evidence.all(Learnt)
    for ranking in () if lists or tables else rankings(evidence):
        scores = _as_odds(ranking.scores) if ranking.attacker in learnt else ranking.scores
        yield ranking.attacker, all_trials(scores)
    for (subset,), listed in lists.items():
        tested, row = np.unique(listed.utterance, return_inverse=True)
        unknown = np.zeros(len(tested), int)
        for feature, scenario, references, inputs in _plain(evidence):
            names, means = centroids(references.of(listed.enrolment_utterance), listed.enrolment_speaker)
            scores = compare(inputs.of(tested), means, unknown, inputs.distance)
            yield (feature, scenario, subset), _listed(listed, scores, row, names)
        for attacker, one in learnt.items():
            if attacker[2] == subset:
                yield attacker, _listed(listed, _as_odds(_learnt(one, unknown)), row, one.reference)
    for attacker, table in tables.items():
        yield attacker, _given(table)


def score(references: Vectors, enrolled: Spoken, inputs: Vectors, tested: Spoken) -> Scores:
    """The tested utterances against each enrolled speaker's mean vector. Their own speakers are enrolled."""
    names, means = centroids(references.of(enrolled[0]), enrolled[1])
    return compare(inputs.of(tested[0]), means, names.searchsorted(tested[1]), inputs.distance)


def complete_part(table: ScoreTable) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a block in which every input meets every reference, its own too.

    The references are those of the commonest pattern of scores, weighed by its length.

    Both are empty when that block holds under a quarter of the inputs that have a reference: what a sparse
    table happens to complete is no fair sample.
    """
    if table.paired:
        return table.row[:0], table.column[:0]
    starts = table.row.searchsorted(np.arange(len(table.utterance) + 1)).tolist()
    patterns = Counter(tuple(table.column[start:end].tolist()) for start, end in pairwise(starts))
    best = max(patterns, key=lambda pattern: (patterns[pattern] * len(pattern), *pattern, np.inf))
    columns = np.array(best, int)
    met = np.bincount(table.row[np.isin(table.column, columns)], minlength=len(table.utterance))
    rows = np.flatnonzero((met == len(columns)) & np.isin(table.speaker, table.reference[columns]))
    enrolled = np.isin(table.speaker, table.reference).sum()
    if 4 * len(rows) < enrolled or len(np.unique(table.speaker[rows])) < 2:
        return rows[:0], columns[:0]
    return rows, columns


def _plain(evidence: Evidence) -> Iterator[tuple[str, str, Vectors, Vectors]]:
    """Each feature and scenario that the vectors allow, with its reference and input vectors."""
    vectors = evidence.all(Vectors)
    for feature in dict.fromkeys(feature for feature, _ in vectors):
        for scenario, versions in SCENARIOS.items():
            if all((feature, version) in vectors for version in versions):
                yield feature, scenario, vectors[feature, versions[0]], vectors[feature, versions[1]]


def _learnt(learnt: Learnt, own: np.ndarray) -> Scores:
    references = learnt.references.astype(float).T
    return Scores(own, len(learnt.reference), Product(learnt.inputs.__getitem__, references), 1e-12)


def _as_odds(scores: Scores) -> Scores:
    return replace(scores, rows=lambda part: log_odds(scores.rows(part)))


def _listed(listed: TrialList, scores: Scores, row: np.ndarray, names: np.ndarray) -> Trials:
    picked = scores.snapped(scores.rows(slice(None))[row, names.searchsorted(listed.reference)])
    return named_trials(picked, listed.speaker, listed.reference)


def _given(table: ScoreTable) -> Trials:
    names = np.union1d(table.speaker, table.reference_speaker)
    speaker, reference = names.searchsorted(table.speaker), names.searchsorted(table.reference_speaker)
    return Trials(table.score, speaker[table.row], reference[table.column])
