"""Parquet tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import Table, find_header
from vbe.errors import InputError


def open_parquet(source: Source, path: Path, needs: Sequence[str]) -> Table:
    import pyarrow.parquet  # slow to import

    # Arrow expands a Parquet page in memory to whatever size it claims, and no setting bounds that.
    if source.limits.confined:
        raise InputError(f"{source.name(path)}: Parquet is not accepted here; upload the table as CSV.")

    @contextmanager
    def reading() -> Iterator[None]:
        try:
            with source.reading(path):
                yield
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"{source.name(path)} is damaged or is not Parquet; write it again.") from error

    def rows() -> Iterator[Sequence[Any]]:
        with reading():
            # Few rows at a time, as each may hold audio, and no threads, which could outlive the read.
            for batch in file.iter_batches(256, use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    with reading():
        file = pyarrow.parquet.ParquetFile(path, pre_buffer=False)
        cells = file.schema_arrow.names
    find_header([cells], needs, source.name(path))
    return Table(cells, rows())
