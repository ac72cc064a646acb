"""The purification track's plots."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vbe.corpus.records import VerifierScores
from vbe.metrics.arr import arr_curve
from vbe.report.plots import COLOURS, GREY, Plot, legend
from vbe.tracks.evidence import Evidence, Threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes


RESTORED, BLOCKED = COLOURS[:2]


def verification_plots(evidence: Evidence) -> list[Plot]:
    return [
        make(verifier, scores, evidence.get(Threshold, verifier).value)
        for (verifier,), scores in evidence.all(VerifierScores).items()
        for make in (_arr_against_threshold, _purified_against_protected)
    ]


def _span(scores: VerifierScores, threshold: float) -> tuple[float, float]:
    values = np.r_[scores.protected, scores.purified, threshold]
    margin = 0.05 * np.ptp(values) or 0.01
    return values.min() - margin, values.max() + margin


def _arr_against_threshold(verifier: str, scores: VerifierScores, threshold: float) -> Plot:
    def draw(axes: Axes) -> None:
        thresholds = np.union1d(np.linspace(*_span(scores, threshold), 300), [threshold])
        blocked = np.sort(scores.protected).searchsorted(thresholds) / len(scores.protected)
        rates = arr_curve(scores.protected, scores.purified, thresholds)
        axes.plot(thresholds, 100 * rates, color=RESTORED, label="restored (ARR)")
        axes.plot(thresholds, 100 * blocked, color=BLOCKED, linewidth=1, label="blocked")
        axes.vlines(threshold, -3, 103, color=GREY, linestyle="--", linewidth=1, label="threshold")
        axes.set(xlabel="Threshold", ylabel="Share (%)", ylim=(-3, 103), yticks=range(0, 101, 20))
        legend(axes)

    return Plot(f"{verifier}: ARR at other thresholds", draw, verifier)


def _purified_against_protected(verifier: str, scores: VerifierScores, threshold: float) -> Plot:
    def draw(axes: Axes) -> None:
        blocked, verified = scores.protected < threshold, scores.purified >= threshold
        kinds = {
            "restored": blocked & verified,
            "still blocked": blocked & ~verified,
            "never blocked": ~blocked,
        }
        for (label, chosen), colour in zip(kinds.items(), (RESTORED, BLOCKED, GREY), strict=True):
            style: dict[str, Any] = {
                "color": colour,
                "label": f"{label} ({chosen.sum()})",
                "rasterized": len(chosen) > 2000,
            }
            axes.plot(scores.protected[chosen], scores.purified[chosen], "o", markersize=3, **style)
        for line in (axes.axvline, axes.axhline):
            line(threshold, color=GREY, linestyle="--", linewidth=1)
        span = _span(scores, threshold)
        axes.set(xlabel="Score when protected", ylabel="Score when purified", xlim=span, ylim=span)
        legend(axes)

    return Plot(f"{verifier}: each utterance's scores", draw, verifier)
