"""The one reader of tables: CSV and TSV as people and spreadsheets save them, and Parquet."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vbe.corpus.source import Source, normal
from vbe.corpus.tabular.columns import Numbers, Words, is_filled
from vbe.corpus.tabular.headers import Header, find_header, name_columns
from vbe.errors import InputError

_BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class Sheet:
    source: Source
    path: Path
    text: dict[str, pa.Array]  # trimmed; "" where blank
    number_names: Sequence[str]
    numbers: np.ndarray  # one row a row; NaN where blank

    @property
    def name(self) -> str:
        return self.source.name(self.path)

    def words(self, column: str) -> Words:
        """A column in which no cell may be blank."""
        words = Words.of(self.text[column], self.source, self.path)
        if not words.values[0]:
            row = int(words.codes.argmin())
            cells = ", ".join(filter(None, (cells[row].as_py()[:40] for cells in self.text.values())))
            raise InputError(
                f"{self.name}: data row {row + 1} ({cells}) has no {column}; fill it in or remove it."
            )
        return words

    def rows(self) -> list[dict[str, str]]:
        columns = ([normal(cell) for cell in column.to_pylist()] for column in self.text.values())
        return [dict(zip(self.text, row, strict=True)) for row in zip(*columns, strict=True)]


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

    Each of `needs` is a column that must exist, or several as "this|that". A column of lists is spread out.
    """
    name, parser = source.name(path), Numbers(source.name(path))
    texts: dict[str, list[pa.Array]] = {}
    blocks: list[np.ndarray] = []
    size = 0
    with source.reading(path):
        try:
            if path.suffix.lower() == ".parquet":
                names, batches = _parquet(source, path, needs)
            else:
                header = find_header(source, path, needs)
                names, batches = header.names, _delimited(source, path, header)
            word_names, number_names = [word for word in words if word in names], numbers(names)
            if twice := [column for column in (*word_names, *number_names) if names.count(column) > 1]:
                raise InputError(f"{name} has two columns for {twice[0]}; keep one.")
            for batch in batches:
                columns = dict(zip(names, batch.columns, strict=True))
                for word in word_names:
                    texts.setdefault(word, []).append(_as_text(columns[word]))
                    size += texts[word][-1].nbytes + 8 * len(batch)
                parts = [_as_numbers(columns[column], column, parser) for column in number_names]
                with np.errstate(over="ignore"):
                    blocks.append(np.vstack([np.empty((0, len(batch))), *parts], dtype=dtype).T)
                source.admit(size := size + blocks[-1].nbytes, path)
        except pa.ArrowException as error:
            raise InputError(
                f"{name} is damaged or is not a table; save it again as CSV or Parquet."
            ) from error
    parser.finish()
    if not blocks:
        raise InputError(f"{name} has no rows below its header; give a table with some.")
    if len({block.shape[1] for block in blocks}) > 1:
        raise InputError(f"{name}: the vectors differ in length; give vectors from one model.")
    text = {word: pa.concat_arrays(parts) for word, parts in texts.items()}
    return Sheet(source, path, text, number_names, np.concatenate(blocks))


def _delimited(source: Source, path: Path, header: Header) -> Iterator[pa.RecordBatch]:
    ragged: list[str] = []

    def on_ragged(row: pa.csv.InvalidRow) -> str:
        if not row.text.strip(f'{header.delimiter}" \t'):
            return "skip"
        ragged.append(f"{row.text[:80]!r} should have {row.expected_columns} cells, not {row.actual_columns}")
        return "error"

    # Arrow would hand a ragged row that is not UTF-8 to the handler, and print the failure.
    with path.open(encoding="utf-8", newline="") as text:
        while text.read(_BLOCK_BYTES):
            pass
    places = [str(place) for place in range(len(header.names))]
    with pa.OSFile(str(path)) as file:
        if file.size() == header.end:
            return
        file.seek(header.end)
        try:
            for batch in pa.csv.open_csv(
                file,
                pa.csv.ReadOptions(column_names=places, block_size=_BLOCK_BYTES, use_threads=False),
                pa.csv.ParseOptions(
                    delimiter=header.delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
            ):
                if len(rows := _data_rows(batch, header, source.name(path))):
                    yield rows
        except pa.ArrowInvalid as error:
            if ragged:
                raise InputError(
                    f"{source.name(path)}: the row {ragged[0]}; correct or remove it."
                ) from error
            raise


def _data_rows(batch: pa.RecordBatch, header: Header, name: str) -> pa.RecordBatch:
    """Without blank rows, and without the header where files were joined end to end."""
    # The columns at either end tell, which keeps a wide table of vectors quick.
    named = [place for place, column in enumerate(header.names) if column]
    some = sorted({*named[:8], *named[-8:]})
    cells = [pc.utf8_trim_whitespace(batch[place]) for place in some]
    for column in cells:
        swallowed = pc.match_substring_regex(column, f"\n([^\n]*[{header.delimiter}]){{{len(named) - 1}}}")
        if len(named) > 1 and len(stray := column.filter(swallowed)):
            raise InputError(
                f"{name}: the quote before {stray[0].as_py()[:40]!r} is not closed; close or remove it."
            )
    filled = reduce(pc.or_, map(is_filled, cells))
    titles = (f"^\ufeff?{re.escape(header.cells[place].strip())}$" for place in some)
    repeated = reduce(pc.and_, map(pc.match_substring_regex, cells, titles))
    keep = pc.and_not(filled, repeated)
    return batch if pc.all(keep).as_py() else batch.filter(keep)


def _parquet(source: Source, path: Path, needs: Sequence[str]) -> tuple[list[str], Iterator[pa.RecordBatch]]:
    import pyarrow.parquet as parquet

    # Arrow expands a Parquet page in memory to whatever size it claims, and no setting bounds that.
    if source.limits.confined:
        raise InputError(f"{source.name(path)}: Parquet is not accepted here; upload the table as CSV.")
    file = parquet.ParquetFile(path, pre_buffer=False)
    names = name_columns(file.schema_arrow.names, needs, source.name(path))
    source.admit(4 * file.metadata.num_rows * len(names), path)
    return names, filter(len, file.iter_batches(8192))


def _as_text(column: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(pc.cast(column, pa.large_string()))
    return text.fill_null("") if text.null_count else text


def _as_numbers(column: pa.Array, name: str, parser: Numbers) -> np.ndarray:
    """One row for a plain column, and one for each place in a column of vectors."""
    if name == "embedding" and (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        cells = pc.utf8_trim(column, "[]() \t\r\n")
        # In "0,5 0,25" or "0,5;0,25" the comma is a decimal one.
        decimal = pc.any(pc.match_substring_regex(cells, r";|\d\s+[-+\d]")).as_py()
        column = pc.split_pattern_regex(cells, r"[\s;]+" if decimal else r"\s*,\s*")
    if not pa.types.is_nested(column.type) or name != "embedding":
        return parser.read(column, f"the column {name}")[np.newaxis]
    if column.null_count or len(pc.unique(pc.list_value_length(column))) > 1:
        raise InputError(f"{parser.name}: the vectors differ in length; give vectors from one model.")
    return parser.read(column.flatten(), f"the column {name}").reshape(len(column), -1).T
