"""Which attacker is the strongest. The headline, the report and the boards all go by this."""

from collections.abc import Iterable, Sequence

from vbe.metrics.chance import can_show_a_leak
from vbe.metrics.row import Metric

POOLED = "pooled"  # the paper's split, in which references and inputs may share a recording
SEVERAL = {f"{size}-utterances": size for size in (3, 5, 10)}
WORDS = "words"
LEAK_P = 0.05  # at or under this, a leak is claimed


def contenders(attackers: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Those that attack the voice in the system's output, one utterance at a time; failing that, the rest."""
    single = [one for one in attackers if one[2] != POOLED and one[2] not in SEVERAL]
    attacks = [one for one in single if one[1] != "original"] or single
    return [one for one in attacks if one[0] != WORDS] or attacks


def strongest(metrics: Sequence[Metric]) -> Metric | None:
    """The MeanD of the attacker who learns most, allowing for that choice where the run has."""
    if allowed := [m for m in metrics if m.metric == "strongest_mean_disclosure"]:
        return allowed[0]
    rows: dict[tuple[str, ...], Metric] = {m.attacker: m for m in metrics if m.metric == "mean_disclosure"}
    return max((rows[one] for one in contenders(rows)), key=lambda m: m.value or 0, default=None)


def leak_p(metrics: Sequence[Metric]) -> float | None:
    """The test of all attackers together. None where there are too few speakers for it."""
    if joint := [m for m in metrics if m.metric == "strongest_p"]:
        return joint[0].value
    # A run that has only each attacker's own test: the smallest p, times their number.
    tests: dict[tuple[str, ...], float] = {
        m.attacker: m.value or 1 for m in metrics if m.metric == "permutation_p"
    }
    tried = [tests[one] for one in contenders(tests)]
    speakers = max((m.value or 0 for m in metrics if m.metric == "reference_count"), default=0)
    return min(1.0, min(tried) * len(tried)) if can_show_a_leak(int(speakers)) else None
