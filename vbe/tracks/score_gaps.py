"""What the scores that a table lacks mean for its figures."""

import numpy as np

from vbe.corpus.records import ScoreTable
from vbe.errors import InputError
from vbe.tracks.outcome import Outcome
from vbe.tracks.privacy import check_size
from vbe.tracks.scenarios import complete_part


def check_gaps(outcome: Outcome, subset: str, table: ScoreTable) -> None:
    if not table.paired:
        _check_unselected(outcome, table)
        _account_for_gaps(outcome, subset, table)
    elif table.unscored:
        outcome.warn(
            f"{table.unscored} trials of {subset} have no score. The figures hold only if none was dropped "
            "for its score."
        )


def _check_unselected(outcome: Outcome, table: ScoreTable) -> None:
    """A table that keeps only the best scores gives a plausible EER that is far from the true one."""
    enrolled = np.isin(table.speaker, table.reference)
    own = np.where(enrolled, table.reference.searchsorted(table.speaker), -1)
    lacking = enrolled.sum() - np.count_nonzero(own[table.row] == table.column)
    if lacking <= 0.05 * enrolled.sum():
        return
    if np.ptp(counts := np.bincount(table.row, minlength=len(own))) == 0 and counts[0] > 1:
        raise InputError(
            f"Every input has {counts[0]} scores, and {lacking} lack their own speaker's, so the table "
            "seems to hold only the top scores: give all of them."
        )
    outcome.warn(
        f"{lacking} inputs have no score against their own speaker. The figures hold only if no score was "
        "dropped for being low."
    )


def _account_for_gaps(outcome: Outcome, subset: str, table: ScoreTable) -> None:
    rows, columns = complete_part(table)
    check_size(len(columns), len(rows))
    where = "the table" if subset == "all" else subset
    if not len(rows):
        outcome.warn(
            f"Too few inputs in {where} meet one full set of references to be ranked; only EER is given."
        )
    elif left := len(table.utterance) - len(rows):
        outsiders = np.count_nonzero(~np.isin(table.speaker, table.reference))
        outcome.warn(
            f"Ranks in {where} are among N = {len(columns)} references, for {len(rows)} inputs. {left} "
            f"inputs are left out: {outsiders} whose speaker is no reference, and {left - outsiders} that "
            "lack a score. EER uses every score."
        )
