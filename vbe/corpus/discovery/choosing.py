"""Which of a folder's tables list its speech. One that might, and is not used, is named."""

import re
from collections.abc import Mapping
from pathlib import Path

from vbe.corpus.discovery import common_voice, lhotse, nemo
from vbe.corpus.discovery.filelists import open_filelist
from vbe.corpus.discovery.joining import joined
from vbe.corpus.discovery.locating import Listing
from vbe.corpus.discovery.manifests import NEEDS, read_manifest
from vbe.corpus.names import is_audio
from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import MissingColumns, Table, lacking
from vbe.corpus.tabular.rows import is_table, open_table, suffix_of
from vbe.errors import InputError
from vbe.limits import MAX_LISTS

MEANT = re.compile(r"manifest|metadata|cuts|supervisions|^(train|dev|test|valid)", re.IGNORECASE)

_RESULTS = re.compile(r"(?<![a-z])(result|score|predict|preds?\b|hyp|metric)(?!.*manifest)", re.IGNORECASE)
# What a recogniser heard must not become the transcript that it is scored against.
_HEARD = re.compile(r"(?<![a-z])(asr|whisper|output|recogni|decod)(?!.*manifest)", re.IGNORECASE)


def read_listed(source: Source, path: Path) -> Listing:
    return _read(source, path, _open(source, path))


def read_manifests(source: Source) -> tuple[Listing | None, list[str]]:
    """The speech that the folder's manifests list, if it has any, and notes on the tables passed over."""
    stems = {file.stem for file in source.files if is_audio(file)}
    paths = [file for file in source.files if is_table(file) and file.stem not in stems]
    paths.sort(key=lambda path: (len(path.parts), "cuts" not in path.name))
    unused = dict.fromkeys(common_voice.superseded(paths), "validated.tsv is read in its place")
    unused |= dict.fromkeys(paths[MAX_LISTS:], f"only {MAX_LISTS} tables are looked at")
    parts: dict[Path, Listing] = {}
    kinds: set[str] = set()
    for path in [path for path in paths if path not in unused]:
        try:
            table = _open(source, path)
        except InputError as error:
            unnamed = isinstance(error, MissingColumns)
            if path.stem.lower() == "manifest" or (MEANT.search(path.name) and not unnamed):
                raise
            if not _RESULTS.search(path.name) and (MEANT.search(path.name) or not unnamed):
                unused[path] = "no column names a file" if unnamed else str(error).rstrip(".")
            continue
        kinds.add(kind := lhotse.kind_of(table))
        if kind == "recordings" or (kind == "supervisions" and "cuts" in kinds):
            continue
        labelled = not lacking(table.cells, ["speaker|text|emotion"]) or nemo.is_labelled(table)
        heard = _HEARD.search(path.name) and not kind and "speaker" not in table.names
        if heard or _RESULTS.search(path.name):
            unused |= {path: "it seems to hold results"} if labelled else {}
        elif not (kind or labelled or MEANT.search(path.name) or not stems):
            unused[path] = "no column is named speaker or text"
        elif (part := _read(source, path, table)).utterances or not stems or path.stem.lower() == "manifest":
            parts[path] = part
        else:
            unused[path] = "none of its rows leads to audio"
    return joined(source, parts) if parts else None, passed_over(source, unused)


def passed_over(source: Source, reasons: Mapping[Path, str]) -> list[str]:
    notes = []
    for reason in list(dict.fromkeys(reasons.values()))[:5]:
        first, *more = (path for path in reasons if reasons[path] == reason)
        others = f" and {len(more)} more" if more else ""
        notes.append(f"Not used: {first.name}{others}, since {reason.replace(source.name(first), 'it')}.")
    return notes


def _open(source: Source, path: Path) -> Table:
    try:
        return open_table(source, path, NEEDS)
    except MissingColumns:
        if suffix_of(path) in (".csv", ".txt") and (table := open_filelist(source, path)):
            return table
        raise


def _read(source: Source, path: Path, table: Table) -> Listing:
    return (lhotse.read_lhotse if lhotse.kind_of(table) else read_manifest)(source, path, table)
