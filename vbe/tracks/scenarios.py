"""From a privacy run's evidence to its figures: who is compared with whom, and what the ranks disclose."""

from collections.abc import Iterator
from pkgutil import resolve_name

import numpy as np

from vbe.corpus.records import ScoreTable, TrialList
from vbe.metrics.chance import chance_floor, permutation_p
from vbe.metrics.definitions import Basis, added
from vbe.metrics.disclosure import disclosure
from vbe.metrics.eer import Trials, all_trials, eer, named_trials
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks, rank
from vbe.metrics.similarity import Scores, centroids, compare
from vbe.progress import SILENT, Progress
from vbe.tracks.evidence import Evidence, Split, Vectors
from vbe.tracks.outcome import Figures, labelled

# The version of the speech that gives the references, and the one that gives the inputs. "adapted" is the
# anonymised speech as seen by an attacker who was trained on other speakers' anonymised speech.
SCENARIOS = {
    "original": ("original", "original"),
    "ignorant": ("original", "anonymised"),
    "lazy-informed": ("anonymised", "anonymised"),
    "semi-informed": ("adapted", "adapted"),
}


def scenarios(evidence: Evidence) -> Iterator[tuple[str, str, Vectors, Vectors]]:
    """Each feature and scenario that the evidence allows, with its reference and input vectors."""
    vectors = evidence.all(Vectors)
    for feature in dict.fromkeys(feature for feature, _ in vectors):
        for scenario, versions in SCENARIOS.items():
            if all((feature, version) in vectors for version in versions):
                yield feature, scenario, vectors[feature, versions[0]], vectors[feature, versions[1]]


def derive_privacy(evidence: Evidence) -> Evidence:
    """Every attacker's ranks."""
    derived = Evidence()
    for key, scores, inputs in _rankings(evidence):
        derived.add(rank(scores, *inputs), *key)
    return derived


def measure_privacy(evidence: Evidence, progress: Progress = SILENT) -> Figures:
    figures: Figures = {}
    lists, tables, rankings = evidence.all(TrialList), evidence.all(ScoreTable), list(_rankings(evidence))
    progress.start("ranks and intervals", len(rankings))
    for key, scores, _ in rankings:
        figures |= labelled(rank_figures(evidence.get(Ranks, *key), scores), *key)
        if not lists and not tables:
            figures |= labelled(trial_figures(all_trials(scores)), *key)
        progress.advance(1)
    for feature, scenario, references, inputs in scenarios(evidence):
        for (subset,), listed in lists.items():
            figures |= labelled(trial_figures(_listed(listed, references, inputs)), feature, scenario, subset)
    for named, table in tables.items():
        figures |= labelled(trial_figures(_given(table)), *named)
    return figures


def _rankings(evidence: Evidence) -> Iterator[tuple[tuple[str, ...], Scores, "Spoken"]]:
    for feature, scenario, references, inputs in scenarios(evidence):
        split = evidence.get(Split)
        scores = score(references, split.of("reference"), inputs, split.of("input"))
        yield (feature, scenario, "all"), scores, split.of("input")
    for key, table in evidence.all(ScoreTable).items():
        rows, columns = complete_part(table)
        if len(rows):
            matrix, speaker = table.score[np.ix_(rows, columns)], table.speaker[rows]
            scores = Scores(table.reference[columns].searchsorted(speaker), len(columns), matrix.__getitem__)
            yield key, scores, (table.utterance[rows], speaker)


Spoken = tuple[np.ndarray, np.ndarray]  # utterances and their speakers


def score(references: Vectors, enrolled: Spoken, inputs: Vectors, tested: Spoken) -> Scores:
    """The tested utterances against each enrolled speaker's mean vector. Their own speakers are enrolled."""
    names, means = centroids(references.of(enrolled[0]), enrolled[1])
    return compare(inputs.of(tested[0]), means, names.searchsorted(tested[1]), inputs.distance)


def rank_figures(ranks: Ranks, scores: Scores) -> dict[str, Estimate]:
    context = {
        "permutation_p": Estimate(permutation_p(scores)),
        "reference_count": Estimate(float(ranks.references)),
        "input_count": Estimate(float(len(ranks.speaker))),
    }
    floor = chance_floor(ranks.references, len(ranks.speaker))
    return disclosure(ranks) | floor | context | _added(Basis.RANKS, ranks)


def trial_figures(trials: Trials) -> dict[str, Estimate]:
    return {"eer": eer(trials)} | _added(Basis.TRIALS, trials)


def _added(basis: Basis, given: Ranks | Trials) -> dict[str, Estimate]:
    return {name: resolve_name(source)(given) for name, source in added(basis).items()}


def complete_part(table: ScoreTable) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a block in which every input meets every reference, its own too.

    The references are those of the commonest pattern of scores, weighed by its length.

    Both are empty when that block holds under a quarter of the inputs that have a reference: what a sparse
    table happens to complete is no fair sample.
    """
    given = ~np.isnan(table.score)
    packed = np.packbits(given, axis=1)
    patterns, first, counts = np.unique(packed, axis=0, return_index=True, return_counts=True)
    best = (counts * given[first].sum(axis=1)).argmax()
    columns = np.flatnonzero(given[first[best]])
    complete = ((packed & patterns[best]) == patterns[best]).all(axis=1)
    rows = np.flatnonzero(complete & np.isin(table.speaker, table.reference[columns]))
    enrolled = np.isin(table.speaker, table.reference).sum()
    if 4 * len(rows) < enrolled or len(np.unique(table.speaker[rows])) < 2:
        return rows[:0], columns[:0]
    return rows, columns


def _listed(listed: TrialList, references: Vectors, inputs: Vectors) -> Trials:
    names, means = centroids(references.of(listed.enrolment_utterance), listed.enrolment_speaker)
    utterances, row = np.unique(listed.utterance, return_inverse=True)
    scores = compare(inputs.of(utterances), means, np.zeros(len(utterances), int), inputs.distance)
    picked = scores.snapped(scores.rows(slice(None))[row, names.searchsorted(listed.reference)])
    return named_trials(picked, listed.speaker, listed.reference)


def _given(table: ScoreTable) -> Trials:
    names = np.union1d(table.speaker, table.reference)
    row, column = np.nonzero(~np.isnan(table.score))
    speaker, reference = names.searchsorted(table.speaker), names.searchsorted(table.reference)
    return Trials(table.score[row, column], speaker[row], reference[column])
