"""The one plain sentence that opens a run."""

import math
from collections.abc import Sequence

from vbe.metrics.chance import least_p
from vbe.metrics.row import Metric
from vbe.tracks.strongest import strongest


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


def leak(metrics: Sequence[Metric]) -> str:
    """Which cue discloses most, and whether that can be told from perfect anonymisation."""
    if not (best := strongest([m for m in metrics if m.feature != "fusion"] or metrics)):
        return ""
    same = beside(metrics, best)
    tests = [m.value or 1 for m in metrics if m.metric == "permutation_p" and m.scenario != "original"] or [1]
    # Several attackers had a try, so the smallest p-value is multiplied by their number.
    p = min(1, min(tests) * len(tests))
    verdict = "differs from" if p <= 0.05 else "cannot be told from"
    sentence = (
        f"The cue that leaks most is {CUES.get(best.feature, best.feature)}: {best.value:.2f} bits in the "
        f"{best.scenario} scenario, where chance alone would give {same['mean_disclosure_floor'].value:.2f}."
    )
    if best.feature != "fusion" and (fused := strongest([m for m in metrics if m.feature == "fusion"])):
        sentence += f" All cues together give {fused.value:.2f}."
    if best.scenario == "original":
        return sentence
    if p > 0.05 and least_p(int(same["reference_count"].value or 0)) * len(tests) > 0.025:
        return f"{sentence} There are too few speakers to test that against perfect anonymisation."
    tried = f", allowing for {len(tests)} attackers" if len(tests) > 1 else ""
    return f"{sentence} On this data the system {verdict} perfect anonymisation (p = {p:.3f}{tried})."


CUES = {
    "ecapa": "the voice as ECAPA embeds it (ecapa)",
    "xvector": "the voice as the x-vector embeds it (xvector)",
    "dvector": "the voice as the d-vector embeds it (dvector)",
    "wavlm": "the voice as WavLM embeds it (wavlm)",
    "f0": "pitch (f0)",
    "phone": "the use of speech sounds (phone)",
    "encoder": "the acoustic detail in a speech encoder's layers (encoder)",
    "formants": "the resonances of the vocal tract (formants)",
    "excitation": "the voice source (excitation)",
    "embeddings": "whatever the supplied vectors hold",
    "scores": "whatever the supplied scores compare",
}


def _privacy(metrics: Sequence[Metric]) -> str:
    if not (best := strongest(metrics)):
        lowest = min(m.value for m in metrics if m.metric == "eer" and m.value is not None)
        return (
            f"The lowest equal error rate is {lowest:.1%}; guessing gives 50%. The scores allow no ranking."
        )
    # The attacker who is most often right need not be the one whose ranks disclose most.
    rates = [m for m in metrics if m.metric == "identification_rate"]
    keenest = max(
        (m for m in rates if (m.scenario == "original") == (best.scenario == "original")),
        key=lambda m: (m.value or 0, m == beside(metrics, best)[m.metric]),
    )
    references, among = (beside(metrics, m)["reference_count"].value or 1 for m in (keenest, best))
    speech = " of original speech" if best.scenario == "original" else ""
    whose = (
        "Its ranks"
        if keenest in beside(metrics, best).values()
        else f"The ranks of {best.feature} ({best.scenario})"
    )
    return (
        f"The strongest attacker ({keenest.feature}, {keenest.scenario}) picks the right speaker out of "
        f"{references:.0f} in {_share(keenest.value or 0)} of utterances{speech}; chance is "
        f"{100 / references:.3g}%. {whose} disclose {best.value:.2f} of {math.log2(among):.2f} bits."
    )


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
