"""Scores that come one a trial, with their labels beside them or in a list of trials."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vbe.corpus.matching import renamed
from vbe.corpus.records import ScoreTable
from vbe.corpus.source import Source
from vbe.corpus.tabular.columns import Words, read_fields
from vbe.corpus.tabular.delimited import open_delimited
from vbe.corpus.tabular.headers import standard
from vbe.corpus.tabular.numbers import Numbers
from vbe.corpus.tabular.rows import READERS, has_columns, is_table, suffix_of
from vbe.corpus.tabular.tables import read_table
from vbe.corpus.trials_file import TrialsFile, are_labels, are_targets, labelled, same_speaker
from vbe.errors import InputError

_FORM = "'<enrolled> <utterance> <score>', perhaps with a label"
_NAMED = ["reference", "utterance", "score"]
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_BYTES_A_SPEAKER = 20_000  # that the intervals take


def is_list(source: Source, path: Path) -> bool:
    """Unlike a table that names each utterance's speaker."""
    if has_columns(source, path, ["speaker"]) or (is_table(path) and not path.stat().st_size):
        return False
    return READERS.get(suffix_of(path), open_delimited) is open_delimited or has_columns(source, path, _NAMED)


def read_list(
    source: Source,
    path: Path,
    lists: Sequence[tuple[str, TrialsFile]],
    beside: Iterable[tuple[str, TrialsFile]],
) -> tuple[str, ScoreTable]:
    """Scores without labels go with the smallest list that has all of their trials."""
    (reference, utterance, *label), scores = _columns(source, path)
    if label and not lists:
        lists = [("all", labelled(source, path, reference, utterance, label[0]))]
    lists = sorted(
        lists or beside, key=lambda e: (len(e[1].utterance.codes), e[0] not in path.parent.name, e[0])
    )
    for key, trials in lists:
        rows, columns = _recoded(utterance, trials.utterance), _recoded(reference, trials.reference)
        if rows is None or columns is None:
            continue
        listed = trials.reference.codes * len(rows.values) + trials.utterance.codes  # sorted
        scored = np.sort(columns.codes * len(rows.values) + rows.codes)
        if (listed.take(listed.searchsorted(scored), mode="clip") == scored).all():
            table = score_table(source, path, rows, trials.speakers, columns, scores)
            enrolled = "" if trials.enrolled is None else trials.enrolled
            table = replace(table, enrolled=enrolled, unscored=len(listed) - len(table.score))
            target = same_speaker(table.reference_speaker, columns, table.speaker, rows)
            if label and (target != are_targets(label[0], source.name(path))).any():
                raise InputError(f"{source.name(path)} labels trials otherwise than {key}; correct one.")
            return key, table
    cause = "no trial list has all of its trials" if lists else "its trials file was not given"
    raise InputError(
        f"{source.name(path)} has no labels and no column named speaker, and {cause}; put its trials file "
        "beside it, or give --lists."
    )


def score_table(
    source: Source, path: Path, utterance: Words, speaker: np.ndarray, reference: Words, scores: np.ndarray
) -> ScoreTable:
    """With each score once. `speaker` is that of each distinct utterance."""
    source.admit(_BYTES_A_SPEAKER * len(np.unique(speaker)) + 50 * len(scores), path)
    order = np.lexsort((reference.codes, utterance.codes))
    row, column = (words.codes[order].astype(np.int32) for words in (utterance, reference))
    score, again = scores[order], np.r_[False, (np.diff(row) == 0) & (np.diff(column) == 0)]
    for wrong, fault in (
        (~np.isfinite(score), "a score that is blank, NaN or infinite"),
        (again & (score != np.roll(score, 1)), "two different scores"),
    ):
        if wrong.any():
            at = order[wrong.argmax()]
            raise InputError(
                f"{source.name(path)}: {utterance[at]} against {reference[at]} has {fault}; correct or "
                "remove that row."
            )
    return ScoreTable(utterance.values, speaker, reference.values, row[~again], column[~again], score[~again])


def _columns(source: Source, path: Path) -> tuple[list[Words], np.ndarray]:
    """The references, the utterances and perhaps the labels; and the scores."""
    if has_columns(source, path, _NAMED):
        words = [*_NAMED[:2], "label"]
        table = read_table(source, path, needs=_NAMED, words=words, numbers=lambda _: ["score"])
        return [table.words(column) for column in table.text], table.numbers[:, 0]
    name, columns = source.name(path), read_fields(source, path, _FORM, [3, 4])
    if "score" in standard(column[0] for column in columns) and len(columns[0]) > 1:
        columns = [column[1:] for column in columns]
    labels = [at for at, column in enumerate(columns) if are_labels(column) and len(set(column)) > 1]
    place = _score_place(columns, labels)
    if place is None or (len(columns) == 4 and len(set(labels) - {place}) != 1):
        raise InputError(
            f"{name} should read {_FORM}, such as target or 1, or have a header with utterance, speaker, "
            "reference and score. If it is the list of trials, give it as --lists."
        )
    others = [at for at in range(len(columns)) if at != place]
    others.sort(key=lambda at: len(columns) == 4 and at in labels)
    scores = Numbers(name).read(columns[place], f"field {place + 1}")
    return [Words.of(columns[at], source, path) for at in others], scores


def _score_place(columns: Sequence[Sequence[str]], labels: Sequence[int]) -> int | None:
    """Toolkits write the score last or first. Ids may be numbers too, but have no fractions."""
    numeric = [
        at for at, one in enumerate(columns) if at not in labels and any(map(_NUMBER.fullmatch, one[:9]))
    ]
    fractional = [at for at in numeric if any("." in cell or "," in cell for cell in columns[at][:1000])]
    if len(fractional) == 1:
        return fractional[0]
    last = max(set(range(len(columns))) - set(labels if len(columns) == 4 else ()), default=None)
    return last if last in numeric else None


def _recoded(words: Words, like: Words) -> Words | None:
    """Scores may name a.wav what their list names a."""
    ids, listed = words.values.tolist(), like.values.tolist()
    spelling = renamed(ids, listed) if set(ids).isdisjoint(listed) else {}
    values = np.array([spelling.get(one, one) for one in ids])
    if not np.isin(values, like.values).all():
        return None
    return Words(like.values, np.searchsorted(like.values, values)[words.codes])
