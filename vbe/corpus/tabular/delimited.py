"""CSV and TSV. Not with Arrow's reader, whose threads can outlive the read and abort the process at exit."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import TITLE_ROWS, Table, find_header, is_standard, standard
from vbe.errors import InputError

_DELIMITERS = ",;\t| "


def open_delimited(source: Source, path: Path, needs: Sequence[str]) -> Table:
    lines, name = source.lines(path, streamed=True), source.name(path)
    readings = []
    for place, line in enumerate(lines[:TITLE_ROWS]):
        for mark in _DELIMITERS:
            cells = next(split_rows([line[: csv.field_size_limit()]], 0, mark, 0, name))
            # A title such as "speaker and file list" is not a header with spaces between its cells.
            if mark != " " or all(is_standard(one) or one in needs for one in standard(cells)):
                readings.append((cells, place, mark))
    cells, place, mark = readings[find_header([cells for cells, _, _ in readings], needs, name)]
    return Table(cells, split_rows(lines, place + 1, mark, len(cells), name))


def split_rows(lines: Sequence[str], at: int, mark: str, width: int, name: str) -> Iterator[list[str]]:
    """From the line `at`. A quote that opens no proper cell is part of the text, as in Common Voice."""
    separator = None if mark == " " else mark
    while at < len(lines):
        cells, taken = lines[at].split(separator), 1
        if '"' in lines[at]:
            rest = (lines[later].rstrip(" ") + "\n" for later in range(at, len(lines)))
            reader = csv.reader(rest, delimiter=mark, skipinitialspace=True, strict=True)
            try:
                quoted = next(reader)
            except csv.Error:
                cells = [_unquoted(cell) for cell in cells]
            else:
                later = lines[at + 1 : at + reader.line_num]
                if len(cells) < width or not any(line.count(mark) >= width - 1 > 0 for line in later):
                    cells, taken = quoted, reader.line_num
                elif mark != "\t":  # text has commas, so these may be rows or one cell; it has no tabs
                    raise InputError(
                        f"{name}, line {at + 1}: a quote is not closed in {lines[at][:60]!r}; close or "
                        "remove it."
                    )
        yield cells
        at += taken


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if bare.count('"') == 2 and bare[0] == bare[-1] == '"' else cell
