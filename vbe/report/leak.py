"""What leaks, in a few sentences."""

from collections.abc import Sequence

from vbe.features.registry import CUES
from vbe.metrics.row import Metric, grouped
from vbe.tracks.attacks import FUSION
from vbe.tracks.strongest import LEAK_P, contenders, leak_p, strongest


def leak(metrics: Sequence[Metric]) -> str:
    """Whether the system can be told from perfect anonymisation, and if so, which cue discloses most."""
    plain, groups = [m for m in metrics if m.metric == "mean_disclosure"], grouped(metrics)
    if not (best := strongest([m for m in plain if m.feature != FUSION] or plain)):
        return ""
    p, tried = leak_p(metrics), len(contenders(m.attacker for m in plain))
    test = f"p = {p or 0:.3f}" + (f", allowing for {tried} attackers" if tried > 1 else "")
    if p is not None and p > LEAK_P:
        return f"On this data the speech cannot be told from perfect anonymisation ({test})."
    cue = f"{CUES[best.feature]} ({best.feature})" if best.feature in CUES else best.feature
    sentences = [
        f"The cue that leaks most is {cue}: {best.value:.2f} bits in the {best.scenario} scenario, where "
        f"chance alone would give {groups[best.attacker]['mean_disclosure_floor'].value:.2f}."
    ]
    if best.feature != FUSION and (together := strongest([m for m in plain if m.feature == FUSION])):
        sentences.append(f"All cues together give {together.value:.2f}.")
    if p is None:
        sentences.append("There are too few speakers to test that against perfect anonymisation.")
    elif best.scenario != "original":
        sentences.append(f"On this data the system differs from perfect anonymisation ({test}).")
    return " ".join(sentences)
