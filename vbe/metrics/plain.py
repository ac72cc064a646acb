"""The main figures from plain arrays, with no store, files or models. Each has its 95% interval.

Intervals resample speakers. Without `speakers`, every item counts as a speaker of its own, and the interval
is too narrow if one person spoke several.
"""

import numpy as np
from numpy.typing import ArrayLike

from vbe.errors import InputError
from vbe.metrics.arr import restoration
from vbe.metrics.chance import chance_floor, permutation_p
from vbe.metrics.disclosure import disclosure as figures_of
from vbe.metrics.eer import all_trials, eer_of_labelled
from vbe.metrics.eer import eer as eer_of
from vbe.metrics.intervals import Estimate
from vbe.metrics.ranks import Ranks, rank
from vbe.metrics.similarity import Scores


def disclosure(
    scores: ArrayLike, speakers: ArrayLike, references: ArrayLike | None = None
) -> dict[str, Estimate]:
    """Rank disclosure, its chance floor, the leak test and the EER, by their metric names.

    `scores` has a row for each input and a column for each reference; higher is more alike. `speakers` says
    who spoke each input: as the number of a column from 0, or as one of `references`, the columns' names.
    """
    matrix = _numbers(scores, "scores", dimensions=2)
    names = np.arange(matrix.shape[1]) if references is None else np.asarray(references)
    if names.shape != matrix.shape[1:] or len(np.unique(names)) < len(names):
        raise InputError(f"references must hold {matrix.shape[1]} different names, one for each column.")
    spoken, columns = _speakers(speakers, len(matrix)), {name: at for at, name in enumerate(names.tolist())}
    if strangers := [name for name in spoken.tolist() if name not in columns]:
        raise InputError(f"The speaker {strangers[0]!r} has no column: name the columns in references.")
    table = Scores(np.array([columns[name] for name in spoken.tolist()]), len(names), matrix.__getitem__)
    tests = {"permutation_p": Estimate(permutation_p(table)), "eer": eer_of(all_trials(table))}
    return _with_floor(rank(table, np.arange(len(matrix)), names[table.own])) | tests


def disclosure_from_ranks(
    ranks: ArrayLike, references: int, speakers: ArrayLike | None = None
) -> dict[str, Estimate]:
    """Rank disclosure and its chance floor, from each input's rank (from 1) among the references."""
    places = _numbers(ranks, "ranks")
    if references < 2 or (places % 1).any() or not 1 <= places.min() <= places.max() <= references:
        raise InputError(f"Ranks must be whole numbers from 1 to the number of references, {references}.")
    spoken, count = _speakers(speakers, len(places)), len(places)
    return _with_floor(
        Ranks(np.arange(count), spoken, places.astype(int) - 1, np.ones(count, int), references)
    )


def eer(scores: ArrayLike, targets: ArrayLike, speakers: ArrayLike | None = None) -> Estimate:
    """The equal error rate. For each trial: its score, whether it is a target trial, and who spoke."""
    values, target = _numbers(scores, "scores"), np.asarray(targets)
    if target.shape != values.shape or set(np.unique(target).tolist()) != {0, 1}:
        raise InputError("targets must be true or false for each score, and both must occur.")
    found = eer_of_labelled(values, target.astype(bool), _speakers(speakers, len(values)))
    if (found.low or 0) > 0.6:
        raise InputError("Targets score far below the rest, so these look like distances: negate them.")
    return found


def arr(
    protected: ArrayLike, purified: ArrayLike, threshold: float, speakers: ArrayLike | None = None
) -> Estimate:
    """The authentication restoration rate, from each utterance's two scores. None if nothing was blocked."""
    before, after = _numbers(protected, "protected"), _numbers(purified, "purified")
    if before.shape != after.shape or not np.isfinite(threshold):
        raise InputError("protected and purified must be of one length, and the threshold a number.")
    return restoration(before, after, threshold, _speakers(speakers, len(before)))["arr"]


def _with_floor(ranks: Ranks) -> dict[str, Estimate]:
    if len(np.unique(ranks.speaker)) < 2:
        raise InputError("Rank disclosure needs inputs from at least two speakers.")
    return figures_of(ranks) | chance_floor(ranks.references, len(ranks.speaker))


def _numbers(given: ArrayLike, name: str, dimensions: int = 1) -> np.ndarray:
    values = np.asarray(given)
    if values.ndim != dimensions or not values.size or values.dtype.kind not in "fiu":
        raise InputError(
            f"{name} must be a {dimensions}-D array of numbers, not {values.dtype} {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{name} has a NaN or infinite value: correct or remove it.")
    return values.astype(float, copy=False)


def _speakers(given: ArrayLike | None, count: int) -> np.ndarray:
    if given is None:
        return np.arange(count) % 2000  # groups of independent items vary as the items do, in flat memory
    if (speakers := np.asarray(given)).shape != (count,):
        raise InputError(f"speakers must hold one entry for each of the {count} items, not {speakers.shape}.")
    return speakers
