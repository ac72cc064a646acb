"""What each plot draws. `drawing` turns them into pictures."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vbe.metrics.fit import fit
from vbe.metrics.ranks import Ranks, histogram
from vbe.tracks.evidence import Evidence
from vbe.tracks.strongest import POOLED, SEVERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay apart in colour blindness and on light and dark pages.
COLOURS = ("#1f8fd6", "#e0690f", "#009e73", "#cc79a7", "#c9a400", "#56b4e9")
GREY = "#8a8f98"


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Axes], None]
    row: str = ""  # plots with the same row stand side by side in a grid
    content: Hashable = None  # where given, plots with equal content draw the same picture


def rank_histograms(evidence: Evidence) -> list[Plot]:
    """The paper's grid: a row for each representation, a column for each scenario."""
    return [
        rank_histogram(key, ranks)
        for key, ranks in evidence.all(Ranks).items()
        if key[2] not in (POOLED, *SEVERAL)
    ]


def attacker_title(key: Sequence[str]) -> str:
    return ", ".join(part for part in key if part != "all")


def rank_histogram(key: Sequence[str], ranks: Ranks) -> Plot:
    def draw(axes: Axes) -> None:
        p = histogram(ranks)
        k = np.arange(1, len(p) + 1)
        axes.plot(k[p > 0], 100 * p[p > 0], "o", color=COLOURS[0], markersize=3.5, label="observed", zorder=3)
        axes.plot(k, 100 * fit(p[None], len(ranks.better))[0], color=COLOURS[1], label="beta-binomial fit")
        _rank_axes(axes, len(p), len(ranks.better))

    return Plot(attacker_title(key), draw, key[0])


def overlaid_histograms(key: Sequence[str], runs: Mapping[str, Ranks]) -> Plot:
    def draw(axes: Axes) -> None:
        for at, (name, ranks) in enumerate(runs.items()):
            p = histogram(ranks)
            shown, colour = np.where(p > 0, 100 * p, np.nan), COLOURS[at % len(COLOURS)]
            axes.plot(
                np.arange(1, len(p) + 1), shown, "o-", markersize=3, linewidth=1, color=colour, label=name
            )
        _rank_axes(axes, next(iter(runs.values())).references, max(len(r.better) for r in runs.values()))

    return Plot(attacker_title(key), draw, key[0])


def _rank_axes(axes: Axes, references: int, inputs: int) -> None:
    axes.axhline(100 / references, color=GREY, linestyle="--", linewidth=1, label="chance")
    axes.set(xscale="log", yscale="log", ylim=(min(50 / inputs, 50 / references), 150))
    axes.set(xlim=(references**-0.05, references**1.05))
    axes.set(xlabel="Rank of the true speaker", ylabel="Share of inputs (%)")
    steps = (1, 2, 5) if references <= 100 else (1,)
    ticks = [tick for power in range(6) for step in steps if (tick := step * 10**power) <= references]
    axes.set_xticks(ticks, map(str, ticks))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    legend(axes)


def legend(axes: Axes) -> None:
    """Under the axis's label, where it can cover no curve, in two rows at most."""
    from matplotlib.transforms import offset_copy

    entries = len(axes.get_legend_handles_labels()[1])
    below = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-0.46)
    columns = max(2, (entries + 1) // 2)
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, 0), bbox_transform=below, ncols=columns)


def trade_off(points: Sequence[tuple[str, float, float]], front: Sequence[int], label: str) -> Plot:
    """Each entry's name, WER and score, and which of them lie on the Pareto front, in order of WER."""

    def draw(axes: Axes) -> None:
        wer, score = np.array([point[1:] for point in points]).T * [[100], [1]]
        axes.plot(wer, score, "o", color=COLOURS[0], markersize=5, rasterized=len(wer) > 2000)
        axes.step(wer[front], score[front], "--", where="post", color=COLOURS[1], lw=1, label="Pareto front")
        axes.plot(wer[front], score[front], "o", color=COLOURS[1], markersize=5)
        axes.set(xlabel="Word error rate (%)", ylabel=label)
        axes.margins(0.1, 0.2)
        low, high = axes.get_ylim()  # the margins are room for names, not for impossible values
        axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= tick <= min(high, 100)])
        legend(axes)
        named = dict.fromkeys([*front[:12], *(range(len(wer)) if len(wer) <= 12 else ())])
        name_points(axes, [(points[at][0][:30], wer[at], score[at]) for at in named])

    return Plot("Against the words lost", draw, content=(label, *points))


def name_points(axes: Axes, points: Sequence[tuple[str, float, float]]) -> None:
    """Above each point, or else below it. A name that would cover an earlier one is left out."""
    middle = np.mean(axes.get_xlim())
    taken: list[Bbox] = []
    for name, x, y in points:
        for rise in (5, -11, 15, -21):
            shift, side = (-4, "right") if x > middle else (4, "left")
            text = axes.annotate(name, (x, y), (shift, rise), textcoords="offset points", fontsize=8, ha=side)
            if not (box := text.get_window_extent()).count_overlaps(taken):
                taken.append(box)
                break
            text.remove()
