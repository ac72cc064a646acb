"""Which attacker is the strongest. The headline, the report and the boards all go by this."""

from collections.abc import Sequence

from vbe.metrics.row import Metric


def strongest(metrics: Sequence[Metric]) -> Metric | None:
    """The MeanD row of the attacker who learns most from the anonymised speech."""
    rows = [m for m in metrics if m.metric == "mean_disclosure"]
    attacks = [m for m in rows if m.scenario != "original"] or rows
    return max(attacks, key=lambda m: m.value or 0, default=None)
