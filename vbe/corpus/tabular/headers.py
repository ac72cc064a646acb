"""Finds a table's header row and its delimiter, and gives its columns their standard names."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vbe.corpus.source import Source
from vbe.errors import InputError

# Each standard name, then what else it is called, best first. Case, spaces, "_" and "-" do not matter.
_NAMES = {
    "utterance": ("utteranceid", "utt", "uttid", "id"),
    "speaker": ("speakerid", "spk", "spkid", "clientid"),
    "path": ("file", "filename", "filepath", "audio", "audiopath", "audiofilepath", "wav", "wavpath"),
    "text": ("transcript", "transcription", "sentence"),
    "gender": ("sex",),
    "emotion": ("emo",),
    "language": ("lang", "locale"),
    "recording": ("recordingid", "session", "chapter", "chapterid"),
    "reference": ("referenceid", "ref"),
    "end": ("stop",),
    "embedding": ("vector", "embeddings"),
}
_DELIMITERS = ",;\t| "
_TITLE_ROWS = 50
_HEAD_BYTES = 2**18


class MissingColumns(InputError):
    """No row names the columns that are needed."""


@dataclass(frozen=True)
class Header:
    cells: list[str]
    names: list[str]
    delimiter: str
    end: int  # the byte at which the data begin


def find_header(source: Source, path: Path, needs: Sequence[str]) -> Header:
    """The first row that names the needed columns. Titles and notes may stand above it."""
    with source.reading(path):
        with path.open("rb") as file:
            lines = file.read(_HEAD_BYTES).splitlines(keepends=True)[:_TITLE_ROWS]
        end = 0
        closest: list[str] = []
        for line in lines:
            end += len(line)
            text = line.decode("utf-8-sig").rstrip("\r\n").replace("\0", "")[: csv.field_size_limit()]
            rows = [
                (next(csv.reader([text], delimiter=mark, skipinitialspace=mark != " ")), mark)
                for mark in _DELIMITERS
            ]
            for cells, delimiter in rows:
                names = _standard(cells)
                # A title such as "speaker and file list" is not a header with spaces between its cells.
                plausible = delimiter != " " or all(name in {*_NAMES, *needs} for name in names)
                if plausible and not _lacking(names, needs):
                    return Header(cells, names, delimiter, end)
                if plausible and len(_lacking(names, needs)) < len(_lacking(_standard(closest), needs)):
                    closest = cells
    raise _refusal(closest, needs, source.name(path))


def has_columns(source: Source, path: Path, needs: Sequence[str]) -> bool:
    try:
        find_header(source, path, needs)
    except MissingColumns:
        return False
    return True


def name_columns(cells: Sequence[str], needs: Sequence[str], table: str) -> list[str]:
    if _lacking(names := _standard(cells), needs):
        raise _refusal(cells, needs, table)
    return names


def _standard(cells: Sequence[str]) -> list[str]:
    names = [re.sub(r"[\s_\-#\"]", "", cell).lower() for cell in cells]
    for name, others in _NAMES.items():
        if used := next((other for other in (name, *others) if other in names), None):
            names = [name if column == used else column for column in names]
    return names


def _lacking(names: Sequence[str], needs: Sequence[str]) -> list[str]:
    return [need for need in needs if not set(need.split("|")) & set(names)]


def _refusal(cells: Sequence[str], needs: Sequence[str], table: str) -> MissingColumns:
    lacking = _lacking(_standard(cells), needs)[0].replace("|", " or ")
    wanted = ", ".join(need.replace("|", " or ") for need in needs)
    return MissingColumns(f"{table} has no column named {lacking}; it needs a header row with: {wanted}.")
