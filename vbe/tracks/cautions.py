"""Signs that a run's figures mislead. Most are signs of an EER that flatters the system."""

import numpy as np

from vbe.corpus.records import TrialList
from vbe.metrics.eer import eer, implied_identification_rate, named_trials
from vbe.metrics.ranks import rank
from vbe.metrics.similarity import unit
from vbe.tracks.attacks import FUSION
from vbe.tracks.evidence import Evidence, Split, Vectors
from vbe.tracks.outcome import Figures
from vbe.tracks.scenarios import Spoken, score, splits
from vbe.tracks.strongest import POOLED

PRIVATE_EER = 0.3
APART = 0.9  # two sets of speech that can be sorted this well were not processed alike


def cautions(evidence: Evidence, figures: Figures) -> list[str]:
    mismatch = _enrolment_mismatch(evidence)
    checks = (
        _eer_hides_leak(figures, mismatched=bool(mismatch)),
        mismatch,
        _swapped(figures),
        _few_tested(figures),
        _constant(evidence),
    )
    return [found for found in checks if found]


def _constant(evidence: Evidence) -> str | None:
    for (feature, version), own in evidence.all(Vectors).items():
        if (own.embedding == own.embedding[0]).all():
            return (
                f"{feature} gives every {version} utterance the same vector, so its figures show nothing: "
                "check it."
            )
    return None


def _few_tested(figures: Figures) -> str | None:
    if not any(
        key.metric == "across_recordings" and 0 < (one.value or 0) <= 0.5 for key, one in figures.items()
    ):
        return None
    return (
        "Half the speakers or more have only one recording, so the headline says nothing about them. The "
        "pooled figures do, but cannot tell their voices from their rooms: report both."
    )


def _swapped(figures: Figures) -> str | None:
    rates = {key: rate for key, rate in figures.items() if key[2:] == ("all", "identification_rate")}
    rates = {key: rate for key, rate in rates.items() if key.feature != FUSION}
    original = [rate.high or 1 for key, rate in rates.items() if key.scenario == "original"]
    anonymised = [rate.low or 0 for key, rate in rates.items() if key.scenario == "lazy-informed"]
    if original and anonymised and max(anonymised) > max(original):
        return "The anonymised speech is easier to identify than the original: are the two swapped?"
    return None


def _eer_hides_leak(figures: Figures, *, mismatched: bool) -> str | None:
    """The attacker whose ranks identify most, if that is over twice what its high EER would suggest.

    A weak attacker often has such an EER, and pooled ranks may show only the room. So this is said only of
    mismatched lists, or where no attacker's EER shows a leak that the ranks find across recordings.
    """
    eers: dict[tuple[str, str], list[float]] = {}
    for key, error in figures.items():
        if (
            key.metric == "eer"
            and key.scenario != "original"
            and key.subset != POOLED
            and error.value is not None
        ):
            eers.setdefault(key[:2], []).append(error.value)
    rates = {attacker: float(np.mean(own)) for attacker, own in eers.items()}
    across = any(key.metric == "across_recordings" and one.value for key, one in figures.items())
    if not mismatched and not (across and min(rates.values(), default=0) >= PRIVATE_EER):
        return None
    cases = []
    for key, identified in figures.items():
        if key.metric != "identification_rate" or key.subset not in ("all", POOLED if mismatched else "all"):
            continue
        if (rate := rates.get(key[:2], 0)) < PRIVATE_EER:
            continue
        references = int(figures[key._replace(metric="reference_count")].value or 0)
        expected = implied_identification_rate(min(rate, 0.5), references)
        if (identified.low or 0) > 2 * expected:
            cases.append((identified.value, key, rate, expected))
    if not cases:
        return None
    value, key, rate, expected = max(cases)
    return (
        f"The EER looks private, but the ranks do not: {key.feature} ({key.scenario}) has an EER of "
        f"{rate:.1%}, which would go with picking the right speaker in about {expected:.0%} of utterances, "
        f"yet it does so in {value:.0%}. Do not report the EER alone."
    )


def _enrolment_mismatch(evidence: Evidence) -> str | None:
    lists = evidence.all(TrialList).values()
    if not lists:
        return None
    # Enrolment and trial speech lie in different recordings, so only the pooled split mixes the two.
    split, vectors = splits(evidence).get(POOLED) or evidence.get(Split), evidence.all(Vectors)
    enrolment = np.isin(split.utterance, np.concatenate([one.enrolment_utterance for one in lists]))
    anonymised = {key: own for key, own in vectors.items() if key[1] != "original"}
    for (feature, version), own in anonymised.items():
        fitted = version == "adapted" and (feature, "anonymised") in vectors  # so not in the original's space
        if not fitted and (original := vectors.get((feature, "original"))):
            before = _identified(original, original, split, enrolment)
            enrolled, tried = (_identified(original, own, split, side) for side in (enrolment, ~enrolment))
            if enrolled >= 0.8 * before and enrolled - tried >= 0.3:
                return (
                    f"The enrolment speech does not seem to be anonymised: {feature} matches {enrolled:.0%} "
                    f"of it to the original speakers, against {tried:.0%} of the trial speech. This "
                    "mismatch raises the lists' EER without hiding anyone. Anonymise both sets the same "
                    "way."
                )
    for (feature, _), own in anonymised.items():
        if (apart := told_apart(own, split, enrolment)) >= APART:
            return (
                f"The enrolment and trial speech do not seem to be anonymised the same way: {feature} tells "
                f"the two sets apart in {apart:.0%} of utterances, whoever speaks. Such a mismatch raises "
                "the lists' EER without hiding anyone."
            )
    return None


def _identified(original: Vectors, inputs: Vectors, split: Split, side: np.ndarray) -> float:
    """How often this side's inputs rank their speaker's original reference first."""
    chosen = side & (split.role == "input")
    if not chosen.any():
        return float("nan")
    tested: Spoken = split.utterance[chosen], split.speaker[chosen]
    return float(rank(score(original, split.of("reference"), inputs, tested), *tested).first.mean())


def told_apart(vectors: Vectors, split: Split, enrolment: np.ndarray) -> float:
    """How well the gap between the two sets, learned on half the speakers, sorts the other half's speech."""
    shared = np.intersect1d(split.speaker[enrolment], split.speaker[~enrolment])
    if len(shared) < 8:
        return 0.0
    embedding = unit(vectors.of(split.utterance))
    learn, test = np.isin(split.speaker, shared[::2]), np.isin(split.speaker, shared[1::2])
    gap = embedding[learn & enrolment].mean(axis=0) - embedding[learn & ~enrolment].mean(axis=0)
    errors = eer(named_trials(embedding[test] @ gap, enrolment[test], np.ones(test.sum(), bool)))
    return 1 - (0.5 if errors.value is None else errors.value)
