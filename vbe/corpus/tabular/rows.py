"""The rows of a table in any format, without those that hold no data."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vbe.corpus.source import Source
from vbe.corpus.tabular.delimited import open_delimited
from vbe.corpus.tabular.headers import MissingColumns, Table
from vbe.corpus.tabular.objects import open_objects
from vbe.corpus.tabular.parquet import open_parquet
from vbe.corpus.tabular.workbooks import open_workbook
from vbe.corpus.text import printable
from vbe.errors import InputError

READERS = {
    **dict.fromkeys((".csv", ".tsv"), open_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), open_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), open_objects),
    ".parquet": open_parquet,
}
_SUMMARY = re.compile(r"((grand |sub)?total|sum|mean|average|avg):?", re.IGNORECASE)
_UNIT = re.compile(r"[-:=]+|[(\[]\D*[)\]]|s|secs?|seconds")
_LABELS = ("utterance", "speaker", "reference", "path")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table(path: Path) -> bool:
    return suffix_of(path) in READERS and not path.name.startswith("~$")  # Excel's lock on an open workbook


def open_table(source: Source, path: Path, needs: Sequence[str]) -> Table:
    """Each of `needs` is a column that must exist, or several as "this|that"."""
    table = READERS.get(suffix_of(path), open_delimited)(source, path, needs)
    return Table(table.cells, _data(table, source.name(path)))


def has_columns(source: Source, path: Path, needs: Sequence[str]) -> bool:
    try:
        open_table(source, path, needs)
    except MissingColumns:
        return False
    return True


def as_text(cell: Any) -> str:
    if isinstance(cell, float):  # a spreadsheet keeps the id 7 as 7.0, and pandas a blank as NaN
        return "" if cell != cell else str(cell).removesuffix(".0")
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    return "" if cell is None else printable(str(cell)).strip()


def require_once(names: Sequence[str], wanted: Sequence[str], table: str) -> None:
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"{table} has two columns for {twice[0]}; keep one.")


def _data(table: Table, name: str) -> Iterator[Sequence[Any]]:
    """Rows as wide as the header. Blank ones, units, comments, totals and repeated headers are skipped."""
    header, names = [cell.strip() for cell in table.cells], table.names
    width, named = len(header), max(place for place, cell in enumerate(header) if cell) + 1
    labels = [place for place, column in enumerate(names) if column in _LABELS] or [0]
    first, last, begun = labels[0], labels[-1], False
    for row in table.rows:
        # Most rows show at a glance that they are data.
        key = str(row[first]).strip() if begun and len(row) == width and row[last] else ""
        if key and key != header[first] and key[0] != "#" and not _SUMMARY.fullmatch(key):
            yield row
            continue
        cells = [as_text(cell) if isinstance(cell, str | float | None) else "0" for cell in row]
        if not (filled := list(filter(None, cells))) or cells[:named] == header[:named]:
            continue
        labelled = {cells[place] for place in labels if place < len(cells)} - {"", filled[0]}
        comment = filled[0].startswith("#") and (len(filled) == 1 or len(row) != width)
        units = not begun and all(map(_UNIT.fullmatch, filled))
        if comment or units or (_SUMMARY.fullmatch(filled[0]) and not labelled):
            continue
        if len(row) < named or any(cells[width:]):
            raise InputError(
                f"{name}: the row {','.join(cells)[:80]!r} should have {width} cells, not {len(row)}; "
                "correct or remove it."
            )
        begun = True
        yield [*row[:width], *[""] * (width - len(row))]
