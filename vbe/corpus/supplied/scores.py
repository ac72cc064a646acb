"""The user's own scores: a long table, VoicePrivacy's `scores` files, or a verifier's scores."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from vbe.corpus.records import ScoreTable, VerifierScores
from vbe.corpus.source import Source, open_source
from vbe.corpus.tabular.columns import Numbers, Words, read_fields
from vbe.corpus.tabular.headers import has_columns
from vbe.corpus.tabular.tables import read_table
from vbe.corpus.trials import TrialsFile, list_name, read_trials, trial_files
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits

_TABLES = (".csv", ".tsv", ".parquet")
_COLUMNS = ("utterance", "speaker", "reference", "score")


def read_scores(path: Path, *, trials: Path | None = None, limits: Limits = DESKTOP) -> dict[str, ScoreTable]:
    """A long table as {"all": ...}, or one table for each trial list, by the name of the list's folder."""
    with ExitStack() as stack:
        source = stack.enter_context(open_source(path, limits))
        files = (
            source.files
            if source.path != source.root
            else source.few(source.named("scores")) or [_only_table(source)]
        )
        if files[0].suffix.lower() in _TABLES or has_columns(source, files[0], ["score"]):
            return {"all": _long_table(source, files[0])}
        lists = []
        if trials is not None:
            given = stack.enter_context(open_source(trials, limits))
            lists = [(list_name(given, file), read_trials(given, file)) for file in trial_files(given)]
        tables: dict[str, ScoreTable] = {}
        for file in files:
            beside = file.with_name("trials")
            own = [(list_name(source, file), read_trials(source, beside))] if source.holds(beside) else []
            name, table = _list_table(source, file, lists or own)
            if tables.setdefault(name, table) is not table:
                raise InputError(
                    f"{source.name()} has two scores files for {name}; give those of one attack."
                )
        return tables


def read_verifier_scores(path: Path, limits: Limits = DESKTOP) -> VerifierScores:
    """A table with the columns utterance, protected and purified, and perhaps speaker and clean."""
    with open_source(path, limits) as source:
        table = read_table(
            source,
            _only_table(source),
            needs=["utterance", "protected", "purified"],
            words=["utterance", "speaker"],
            numbers=lambda names: [name for name in ("protected", "purified", "clean") if name in names],
        )
        utterance = table.words("utterance")
        speaker = (
            table.words("speaker").array() if "speaker" in table.text else np.full(len(table.numbers), "")
        )
    if (rows := np.bincount(utterance.codes)).max() > 1:
        raise InputError(f"{table.name} has several rows for {utterance.values[rows.argmax()]}; keep one.")
    wrong = np.isnan(table.numbers[:, :2]).any(axis=1) | np.isinf(table.numbers).any(axis=1)
    if wrong.any():
        raise InputError(
            f"{table.name}: a score of {utterance[int(wrong.argmax())]} is blank, NaN or infinite; "
            "correct or remove its row."
        )
    order = utterance.codes.argsort()
    protected, purified, *clean = table.numbers[order].T
    return VerifierScores(
        utterance.values,
        speaker[order],
        protected,
        purified,
        clean[0] if clean else np.full(len(order), np.nan),
    )


def _only_table(source: Source) -> Path:
    if source.path != source.root:
        return source.path
    if len(tables := [file for file in source.files if file.suffix.lower() in _TABLES]) != 1:
        raise InputError(
            f"{source.name()} holds {len(tables)} tables; give the path of the one with the scores."
        )
    return tables[0]


def _long_table(source: Source, path: Path) -> ScoreTable:
    table = read_table(source, path, needs=_COLUMNS, words=_COLUMNS[:3], numbers=lambda names: ["score"])
    utterance, speaker, reference = (table.words(column) for column in _COLUMNS[:3])
    true = np.empty(len(utterance.values), np.int32)
    true[utterance.codes] = speaker.codes
    if len(mixed := np.flatnonzero(true[utterance.codes] != speaker.codes)):
        row = mixed[0]
        raise InputError(
            f"{table.name}: the speaker of {utterance[row]} is both {speaker[row]} and "
            f"{speaker.values[true[utterance.codes[row]]]}; put its true speaker in every row."
        )
    # A spreadsheet may have turned 007 into 7 in one column, which would quietly lose that speaker's targets.
    references, speakers = set(reference.values.tolist()), set(speaker.values.tolist())
    spellings = {_loosely(name): name for name in references - speakers}
    for name in sorted(speakers - references):
        if other := spellings.get(_loosely(name)):
            raise InputError(
                f"{table.name} has the speaker {name} but the reference {other}; spell them alike."
            )
    if not speakers & references:
        raise InputError(
            f"{table.name}: no speaker is among the references; name references by their speaker."
        )
    score = _matrix(utterance, reference, table.numbers[:, 0], source, path)
    return ScoreTable(utterance.values, speaker.values[true], reference.values, score)


def _list_table(source: Source, path: Path, lists: list[tuple[str, TrialsFile]]) -> tuple[str, ScoreTable]:
    """Scores carry no labels, so they go with the smallest list that has all of their trials."""
    name = source.name(path)
    *ids, column = read_fields(source, path, "<speaker> <utterance> <score>")
    reference, utterance = (Words.of(field, source, path) for field in ids)
    parser = Numbers(name)
    scores = parser.read(column, "the third field")
    parser.finish()
    for key, trials in sorted(
        lists, key=lambda e: (len(e[1].utterance.codes), e[0] not in path.parent.name, e[0])
    ):
        rows, columns = _recoded(utterance, trials.utterance), _recoded(reference, trials.reference)
        if rows is not None and columns is not None:
            listed = trials.reference.codes * len(rows.values) + trials.utterance.codes  # sorted
            scored = np.sort(columns.codes * len(rows.values) + rows.codes)
            if (listed.take(listed.searchsorted(scored), mode="clip") == scored).all():
                score = _matrix(rows, columns, scores, source, path)
                return key, ScoreTable(rows.values, trials.speakers, columns.values, score)
    cause = "no trial list has all of its trials" if lists else "its trials file was not given"
    raise InputError(f"{name} has no labels, and {cause}; put its trials file beside it, or give --lists.")


def _recoded(words: Words, like: Words) -> Words | None:
    if not np.isin(words.values, like.values).all():
        return None
    return Words(like.values, np.searchsorted(like.values, words.values)[words.codes])


def _matrix(utterance: Words, reference: Words, scores: np.ndarray, source: Source, path: Path) -> np.ndarray:
    shape = len(utterance.values), len(reference.values)
    source.admit(8 * shape[0] * shape[1], path)
    matrix = np.full(shape, np.nan)
    matrix[utterance.codes, reference.codes] = scores
    for wrong, fault in (
        (~np.isfinite(scores), "a score that is blank, NaN or infinite"),
        (matrix[utterance.codes, reference.codes] != scores, "two different scores"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{source.name(path)}: {utterance[row]} against {reference[row]} has {fault}; "
                "correct or remove that row."
            )
    return matrix


def _loosely(name: str) -> str:
    return name.casefold().removesuffix(".0").lstrip("0")
