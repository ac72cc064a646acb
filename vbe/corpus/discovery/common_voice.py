"""A Common Voice release: `clips/`, and tables of which `validated.tsv` holds train, dev and test."""

from collections.abc import Sequence
from pathlib import Path

_OTHERS = {"train", "dev", "test", "other", "invalidated", "reported", "clip_durations"}


def superseded(tables: Sequence[Path]) -> list[Path]:
    """The tables beside a release's `validated.tsv`."""
    releases = {table.parent for table in tables if table.name == "validated.tsv"}
    return [
        table
        for table in tables
        if table.parent in releases and (table.stem in _OTHERS or table.stem.endswith("_sentences"))
    ]
