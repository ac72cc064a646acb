"""The user's own scores: a long table, VoicePrivacy's `scores` files, or a verifier's scores."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from vbe.corpus.names import require_one_spelling
from vbe.corpus.records import ScoreTable, VerifierScores
from vbe.corpus.source import Source, open_source
from vbe.corpus.supplied.score_lists import is_list, read_list, score_table
from vbe.corpus.tabular.rows import is_table
from vbe.corpus.tabular.tables import read_table
from vbe.corpus.trials import TRIALS, is_trials, list_name, trial_files
from vbe.corpus.trials_file import read_trials
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits

_TABLE = "a table as CSV, TSV, Excel, JSON or Parquet"
_COLUMNS = ("utterance", "speaker", "reference", "score")


def read_scores(path: Path, *, trials: Path | None = None, limits: Limits = DESKTOP) -> dict[str, ScoreTable]:
    """Scores with their own labels as {"all": ...}, or else a table for each trial list, by its name."""
    with ExitStack() as stack:
        source = stack.enter_context(open_source(path, limits, f"{_TABLE}, or a list of scores as text"))
        files = source.few(source.named("scores")) or [_only_table(source)]
        if not is_list(source, files[0]):
            return {"all": _long_table(source, files[0])}
        lists = []
        if trials is not None:
            given = stack.enter_context(open_source(trials, limits, TRIALS))
            lists = [(list_name(given, file), read_trials(given, file)) for file in trial_files(given)]
        tables: dict[str, ScoreTable] = {}
        for file in files:
            beside = [one for one in source.files_in(file.parent) if is_trials(one) and one != file]
            beside = [one for one in beside if one.name == "trials"] or beside
            own = ((list_name(source, one), read_trials(source, one)) for one in source.few(beside))
            name, table = read_list(source, file, lists, own)
            name = list_name(source, file) if name == "all" and len(files) > 1 else name
            if tables.setdefault(name, table) is not table:
                raise InputError(
                    f"{source.name()} has two scores files for {name}; give those of one attack."
                )
        return tables


def read_verifier_scores(path: Path, limits: Limits = DESKTOP) -> VerifierScores:
    """A table with the columns utterance, protected and purified, and perhaps speaker and clean."""
    with open_source(path, limits, _TABLE) as source:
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
    require_one_spelling(speaker.tolist(), table.name)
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
    tables = [file for file in source.files if is_table(file) and not is_trials(file)]
    if len(tables := tables or [file for file in source.files if "score" in file.name.lower()]) != 1:
        raise InputError(
            f"{source.name()} holds {len(tables)} tables; give the path of the one with the scores."
        )
    return tables[0]


def _long_table(source: Source, path: Path) -> ScoreTable:
    table = read_table(source, path, needs=_COLUMNS, words=_COLUMNS[:3], numbers=lambda names: ["score"])
    utterance, speaker, reference = (table.words(column) for column in _COLUMNS[:3])
    require_one_spelling([*speaker.values.tolist(), *reference.values.tolist()], table.name)
    true = np.empty(len(utterance.values), np.int32)
    true[utterance.codes] = speaker.codes
    if len(mixed := np.flatnonzero(true[utterance.codes] != speaker.codes)):
        row = mixed[0]
        raise InputError(
            f"{table.name}: the speaker of {utterance[row]} is both {speaker[row]} and "
            f"{speaker.values[true[utterance.codes[row]]]}; put its true speaker in every row."
        )
    for names in np.split(utterance.values[true.argsort()], np.bincount(true).cumsum()):
        require_one_spelling(names.tolist(), table.name)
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
    return score_table(source, path, utterance, speaker.values[true], reference, table.numbers[:, 0])


def _loosely(name: str) -> str:
    return name.casefold().removesuffix(".0").lstrip("0")
