"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import TITLE_ROWS, Table, find_header, lacking
from vbe.errors import InputError


def open_workbook(source: Source, path: Path, needs: Sequence[str]) -> Table:
    """The one sheet that has the needed columns."""
    import python_calamine as calamine

    name = source.name(path)
    # A sheet is laid out in memory as far as its last cell, and no setting bounds that.
    if source.limits.confined:
        raise InputError(f"{name}: workbooks are not accepted here; upload the table as CSV.")
    try:
        with source.reading(path), path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheets = {
                title: _rows(book, title, merges=path.suffix.lower() != ".ods") for title in book.sheet_names
            }
    except calamine.CalamineError as error:
        raise InputError(f"{name} is damaged, locked or not a workbook; save it again, or as CSV.") from error
    heads = [
        (title, place, [str(cell).removesuffix(".0") for cell in row])
        for title, rows in sheets.items()
        for place, row in enumerate(rows[:TITLE_ROWS])
    ]
    title, place, cells = heads[find_header([cells for _, _, cells in heads], needs, name)]
    if rival := next((other for other, _, row in heads if other != title and not lacking(row, needs)), None):
        raise InputError(f"{name} has such a table on the sheets {title} and {rival}; keep one.")
    return Table(cells, iter(sheets[title][place + 1 :]))


def _rows(book: Any, title: str, *, merges: bool) -> list[list[Any]]:
    """A cell that is merged downwards, as a speaker's often is, counts in each of its rows."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
