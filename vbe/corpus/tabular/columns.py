"""Columns of text, and lists whose columns have no header."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vbe.corpus.source import Source
from vbe.corpus.tabular.delimited import split_rows
from vbe.errors import InputError


@dataclass(frozen=True)
class Words:
    """A column of text, in which millions of rows share few values."""

    values: np.ndarray  # distinct and sorted
    codes: np.ndarray  # each row's place in `values`

    @classmethod
    def of(cls, column: Sequence[str], source: Source, path: Path) -> Words:
        places = {word: place for place, word in enumerate(sorted(set(column)))}
        source.admit(4 * len(places) * max(map(len, places), default=0), path)
        codes = np.fromiter(map(places.__getitem__, column), np.int32, len(column))
        return cls(np.array(list(places), dtype=str), codes)

    def __getitem__(self, row: int | np.integer) -> str:
        return str(self.values[self.codes[row]])

    def array(self) -> np.ndarray:
        return self.values[self.codes]


def read_fields(source: Source, path: Path, form: str, counts: Sequence[int]) -> list[list[str]]:
    """The columns of a list whose lines all have one of these counts of fields. `form` is for messages."""
    lines = [line for line in source.lines(path) if line.strip(" \t,;") and not line.startswith("# ")]
    name = source.name(path)
    if not lines:
        raise InputError(f"{name} is empty; it needs lines that read {form}.")
    mark = next((mark for mark in "\t;," if lines[0].strip().count(mark) > 1), " ")
    columns: list[list[str]] = []
    shared: dict[str, str] = {}  # one string for all the lines that repeat it
    for cells in split_rows([line.strip(" \t" + mark) for line in lines], 0, mark, 0, name):
        columns = columns or [[] for _ in cells]
        if len(cells) != len(columns) or len(cells) not in counts:
            raise InputError(f"{name}: the line {mark.join(cells)[:80]!r} should read {form}.")
        for column, cell in zip(columns, cells, strict=True):
            column.append(shared.setdefault(cell, cell.strip()))
    return columns
