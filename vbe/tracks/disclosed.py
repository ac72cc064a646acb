"""From every attacker's scores to a privacy run's ranks and figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name

import numpy as np

from vbe.metrics.chance import can_show_a_leak, chance_floor, joint_p, p_of, permuted
from vbe.metrics.definitions import Basis, added
from vbe.metrics.disclosure import disclosure, input_disclosure, mean_disclosure
from vbe.metrics.eer import Trials, eer
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks, histogram, rank
from vbe.metrics.selection import best_of
from vbe.metrics.similarity import Scores
from vbe.progress import SILENT, Progress
from vbe.tracks.evidence import Evidence, Split
from vbe.tracks.outcome import Figures, Key, labelled
from vbe.tracks.scenarios import Attacker, Ranking, rankings, verifications
from vbe.tracks.split import across_recordings
from vbe.tracks.strongest import SEVERAL, contenders


def derive_privacy(evidence: Evidence) -> Evidence:
    """Every attacker's ranks, and the strongest one's from several utterances at once."""
    derived, found = Evidence(), {ranking.attacker: ranking for ranking in rankings(evidence)}
    for ranking in found.values():
        derived.add(rank(ranking.scores, *ranking.inputs), *ranking.attacker)
    if found:
        for ranking in _several(found[_most_disclosing(derived, list(found))]):
            derived.add(rank(ranking.scores, *ranking.inputs), *ranking.attacker)
    return derived


@dataclass
class Measured:
    """What is known of each attacker, so that one who joins later does not have the rest measured again."""

    nulls: dict[Attacker, np.ndarray] = field(default_factory=dict)
    ranked: dict[Attacker, Figures] = field(default_factory=dict)
    verified: dict[Attacker, Figures] = field(default_factory=dict)


def measure_privacy(
    evidence: Evidence, progress: Progress = SILENT, known: Measured | None = None
) -> Figures:
    found = {ranking.attacker: ranking for ranking in rankings(evidence)}
    figures: Figures = {}
    known = known or Measured()
    nulls = known.nulls
    progress.start("ranks and intervals", len(found))
    for attacker, ranking in found.items():
        if attacker not in nulls:
            nulls[attacker] = permuted(ranking.scores)
            own = rank_figures(evidence.get(Ranks, *attacker), nulls[attacker])
            known.ranked[attacker] = labelled(own | _added(Basis.SCORES, ranking.scores), *attacker)
        figures |= known.ranked[attacker]
        progress.advance(1)
    for attacker, trials in verifications(evidence):
        if attacker not in known.verified:
            known.verified[attacker] = labelled(
                {"eer": eer(trials)} | _added(Basis.TRIALS, trials), *attacker
            )
        figures |= known.verified[attacker]
        progress.advance(0)
    if found:
        best = _most_disclosing(evidence, list(found))
        figures |= _strongest(evidence, figures, best, {one: nulls[one] for one in contenders(found)})
        for ranking in _several(found[best]):
            if ranks := evidence.all(Ranks).get(ranking.attacker):
                figures |= labelled(rank_figures(ranks), *ranking.attacker)
    return figures


def rank_figures(ranks: Ranks, null: np.ndarray | None = None) -> dict[str, Estimate]:
    """With the leak test, given the `permuted` scores."""
    context = ({} if null is None else {"permutation_p": Estimate(p_of(null[0]))}) | {
        "reference_count": Estimate(float(ranks.references)),
        "input_count": Estimate(float(len(ranks.speaker))),
    }
    floor = chance_floor(ranks.references, len(ranks.speaker))
    return disclosure(ranks) | floor | context | _added(Basis.RANKS, ranks)


def _added(basis: Basis, given: Ranks | Scores | Trials) -> dict[str, Estimate]:
    figures: dict[str, Estimate] = {}
    for name, source in added(basis).items():
        found = resolve_name(source)(given)
        figures |= found if isinstance(found, dict) else {name: found}
    return figures


def _most_disclosing(evidence: Evidence, attackers: Sequence[Attacker]) -> Attacker:
    """Among equals, as when several identify everyone, the last, which is the most informed."""
    return max(
        contenders(attackers)[::-1],
        key=lambda one: mean_disclosure(histogram(evidence.get(Ranks, *one))).round(9).item(),
    )


def _strongest(
    evidence: Evidence, figures: Figures, best: Attacker, nulls: Mapping[Attacker, np.ndarray]
) -> Figures:
    """The headline's figures and test, which allow for taking the best of many attackers."""
    rivals = [best, *(one for one in nulls if one[2] == best[2] and one != best)]
    ranks = [evidence.get(Ranks, *one) for one in rivals]
    found: Figures = {}
    floor = figures[Key._make((*best, "mean_disclosure_floor"))].value or 0
    for metric, by_input in (
        ("mean_disclosure", input_disclosure),
        ("identification_rate", lambda one: one.first),
    ):
        estimates = [figures[Key._make((*one, metric))] for one in rivals]
        at, estimate = best_of(
            estimates,
            np.array([by_input(one) for one in ranks]),
            ranks[0].speaker,
            floor if metric == "mean_disclosure" else 0,
        )
        found |= labelled(
            {f"strongest_{metric}": estimate}, *(best if metric == "mean_disclosure" else rivals[at])
        )

    # Supplied trial lists have different speakers, so each is tested alone, and their number allowed for.
    subsets = {one[2] for one in nulls}
    p = min(
        joint_p(np.vstack([null for one, null in nulls.items() if one[2] == subset])) for subset in subsets
    )
    tested = len(np.unique(ranks[0].speaker))
    split = evidence.all(Split).get(())
    known = split is not None and np.any(split.recording != "")
    crossing = tested / ranks[0].references if split and across_recordings(split) is not None else 0.0
    context = {
        "strongest_p": Estimate(min(1.0, p * len(subsets)) if can_show_a_leak(tested) else None),
        "attacker_count": Estimate(float(len(nulls))),
        "across_recordings": Estimate(crossing if known else None),
    }
    return found | labelled(context, *best)


def _several(ranking: Ranking) -> Iterator[Ranking]:
    """The same attacker with a few of a speaker's inputs at once, none of which is used twice."""
    utterance, speaker = ranking.inputs
    shuffled = np.random.default_rng(0).permutation(len(speaker))
    order = shuffled[ranking.scores.own[shuffled].argsort(kind="stable")]
    by_speaker = np.split(order, np.flatnonzero(np.diff(ranking.scores.own[order])) + 1)
    for subset, size in SEVERAL.items():
        groups = [own[: len(own) // size * size].reshape(-1, size) for own in by_speaker if len(own) >= size]
        if len(groups) > 1 and 2 * len(groups) >= len(by_speaker):
            members = np.vstack(groups)
            inputs = utterance[members[:, 0]], speaker[members[:, 0]]
            yield Ranking((*ranking.attacker[:2], subset), ranking.scores.averaged(members), inputs)
