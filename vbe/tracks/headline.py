"""The plain sentences that open a run, and are stored with it."""

import math
from collections.abc import Sequence

from vbe.metrics.row import Metric, grouped
from vbe.tracks.strongest import LEAK_P, POOLED, WORDS, contenders, strongest


def beside(metrics: Sequence[Metric], row: Metric) -> dict[str, Metric]:
    """The rows of the same attacker, by metric."""
    return {
        m.metric: m
        for m in metrics
        if (m.feature, m.scenario, m.subset) == (row.feature, row.scenario, row.subset)
    }


def headline(metrics: Sequence[Metric], *, synthetic: bool = False, left_out: int = 0) -> str:
    sentences = [_purification(metrics) if any(m.metric == "arr" for m in metrics) else _privacy(metrics)]
    if left_out:
        sentences.append(f"Files left out of every figure: {left_out}.")
    if synthetic:
        sentences.append("The voices are synthetic.")
    return " ".join(sentences)


def _privacy(metrics: Sequence[Metric]) -> str:
    if not (best := strongest(metrics)):
        lowest = min((m.value for m in metrics if m.metric == "eer" and m.value is not None), default=None)
        if lowest is None:
            return "The figures are still to come."
        return (
            f"The lowest equal error rate is {lowest:.1%}; guessing gives 50%. The scores allow no ranking."
        )
    # The attacker who is most often right need not be the one whose ranks disclose most.
    [keenest] = (m for m in metrics if m.metric == "strongest_identification_rate")
    same = beside(metrics, best)
    p, across = same["strongest_p"].value, same["across_recordings"].value
    count, floor = (same[name].value or 0 for name in ("reference_count", "mean_disclosure_floor"))
    chance = f"chance is {100 / count:.3g}%"
    source = (
        "the words" if best.feature == WORDS else "the original speech" if best.scenario == "original" else ""
    )
    where = (source and f" from {source}") + (" across recordings" if across else "")
    nothing_found = p is not None and p > LEAK_P
    if across and across < (1 if nothing_found else 0.5):
        where += f" for the {across * count:.0f} speakers who have several"
    bits = f"of {math.log2(count):.2f} bits"
    if nothing_found:
        sentences = [
            f"There is no evidence of a leak{where} (p = {p:.2f}), but this much data could hide an attacker "
            f"who identifies {_share(keenest.high or 1)} of utterances among {count:.0f} speakers "
            f"({chance}), or learns {best.high:.2f} {bits}."
        ]
    else:
        same_one = keenest.attacker == best.attacker
        whose = "Its ranks" if same_one else f"The ranks of {best.feature} ({best.scenario})"
        sentences = [
            *(["There are too few speakers to tell a leak from luck."] if p is None else []),
            f"The strongest attacker ({keenest.feature}, {keenest.scenario}) picks the right speaker out of "
            f"{count:.0f} in {_share(keenest.value or 0)} of utterances{where}; {chance}.",
            f"{whose} disclose {best.value:.2f} {bits}, where random ranks give {floor:.2f}.",
        ]
    return " ".join([*sentences, _recordings(metrics, count, across), *_words(metrics, best)])


def _recordings(metrics: Sequence[Metric], count: float, across: float | None) -> str:
    if across is None:
        return "The recordings are not known, so the room may be counted with the voice."
    if not across:
        return "Too few speakers have a second recording, so the room may be counted with the voice."
    attacks = [m for m in metrics if m.metric == "identification_rate" and m.subset == POOLED]
    tried = contenders((*m.attacker[:2], "all") for m in attacks)
    pooled = _share(max(m.value or 0 for m in attacks if (*m.attacker[:2], "all") in tried))
    if across == 1:
        return f"With recordings pooled, so that the room counts too, the best rate is {pooled}."
    return (
        f"That rests on {across * count:.0f} of the {count:.0f} speakers; on all of them, with recordings "
        f"pooled so that the room counts too, the best rate is {pooled}."
    )


def _words(metrics: Sequence[Metric], best: Metric) -> list[str]:
    words = grouped(metrics).get((WORDS, "reference-informed", "all"))
    if not words or best.feature == WORDS or (words["permutation_p"].value or 1) > LEAK_P:
        return []
    return [f"Apart from the voice, the words identify {_share(words['identification_rate'].value or 0)}."]


def _purification(metrics: Sequence[Metric]) -> str:
    rates = [m for m in metrics if m.metric == "arr" and m.value is not None]
    if not rates:
        return (
            "The protection blocked no utterance, so there was nothing for the purifier to restore (0 of 0)."
        )
    *verifiers, mean = rates
    counts = ", ".join(
        f"{same['restored_count'].value:.0f} of {same['blocked_count'].value:.0f} for {row.feature}"
        for row in verifiers
        if (same := beside(metrics, row))
    )
    average = ", on average over the verifiers" if len(verifiers) > 1 else ""
    return (
        f"After purification, {_share(mean.value or 0)} of the utterances that the protection had blocked "
        f"are verified as their speaker again{average} ({counts})."
    )


def _share(value: float) -> str:
    """Whole percents, except near the ends, where rounding would claim none or all."""
    return f"{value:.0%}" if 0.1 <= value < 0.99 or value in (0, 1) else f"{value:.1%}"
