"""A table's columns as text and numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from vbe.corpus.source import Source
from vbe.corpus.tabular.columns import Words
from vbe.corpus.tabular.numbers import Numbers
from vbe.corpus.tabular.rows import as_text, open_table, require_once
from vbe.errors import InputError

_BATCH_ROWS = 1000


@dataclass(frozen=True)
class Sheet:
    source: Source
    path: Path
    text: dict[str, list[str]]  # trimmed; "" where blank
    numbers: np.ndarray  # one row a row; NaN where blank

    @property
    def name(self) -> str:
        return self.source.name(self.path)

    def words(self, column: str) -> Words:
        """A column in which no cell may be blank."""
        words = Words.of(self.text[column], self.source, self.path)
        if not words.values[0]:
            row = int(words.codes.argmin())
            cells = ", ".join(filter(None, (cells[row][:40] for cells in self.text.values())))
            raise InputError(
                f"{self.name}: data row {row + 1} ({cells}) has no {column}; fill it in or remove it."
            )
        return words

    def rows(self) -> list[dict[str, str]]:
        return [dict(zip(self.text, row, strict=True)) for row in zip(*self.text.values(), strict=True)]


class _Texts(dict[str, str]):
    """One string for all the cells that repeat it."""

    def __missing__(self, cell: str) -> str:
        return self.setdefault(cell, as_text(cell))

    def of(self, cell: Any) -> str:
        return self[cell] if isinstance(cell, str) else as_text(cell)


def read_table(
    source: Source,
    path: Path,
    *,
    needs: Sequence[str],
    words: Sequence[str],
    numbers: Callable[[Sequence[str]], Sequence[str]] = lambda names: (),
    dtype: type = np.float64,
) -> Sheet:
    """Read those of the `words` columns that exist as text, and the columns that `numbers` picks as numbers.

    The column `embedding` holds lists, and is spread out.
    """
    table, name = open_table(source, path, needs), source.name(path)
    names, parser, texts = table.names, Numbers(name), _Texts()
    text: dict[str, list[str]] = {word: [] for word in words if word in names}
    require_once(names, [*text, *(numeric := list(numbers(names)))], name)
    places, size = [names.index(column) for column in numeric], 0
    blocks: list[np.ndarray] = []
    what = f"the column {numeric[0]}" if len(numeric) == 1 else "a column of numbers"
    while batch := list(islice(table.rows, _BATCH_ROWS if blocks else 10 * _BATCH_ROWS)):
        columns = list(zip(*batch, strict=True))
        for word, cells in text.items():
            cells.extend(map(texts.of, columns[names.index(word)]))
            size += sum(map(len, cells[-len(batch) :])) + 8 * len(batch)
        if numeric == ["embedding"]:
            vectors = [spread(cell) for cell in columns[places[0]]]
            if len({*map(len, vectors), *(block.shape[1] for block in blocks[:1])}) > 1:
                raise InputError(f"{name}: the vectors differ in length; give vectors from one model.")
            block = parser.read(list(chain(*vectors)), what).reshape(len(batch), -1)
        else:
            cells = list(chain(*(columns[place] for place in places)))
            block = parser.read(cells, what).reshape(-1, len(batch)).T
        with np.errstate(over="ignore"):
            blocks.append(block.astype(dtype))
        source.admit(size := size + blocks[-1].nbytes, path)
    if not blocks:
        raise InputError(f"{name} has no rows below its header; give a table with some.")
    return Sheet(source, path, text, np.concatenate(blocks))


def spread(cell: Any) -> Sequence[Any]:
    """The numbers in a cell that holds a vector."""
    if isinstance(cell, list):
        return cell[0] if len(cell) == 1 and isinstance(cell[0], list) else cell
    text = as_text(cell).strip("[]() \t\r\n")
    # In "0,5 0,25" or "0,5;0,25" the comma is a decimal one.
    return re.split(r"[\s;]+" if re.search(r";|[\d.]\s+[-+\d]", text) else r"\s*,\s*", text)
