"""NeMo's manifests, in which `label` is the speaker for speaker tasks and a class for the others."""

from collections.abc import Sequence

from vbe.corpus.discovery.layouts import grouping, read_layout
from vbe.corpus.names import trail_of
from vbe.corpus.tabular.headers import Table


def is_labelled(table: Table) -> bool:
    return {"audio_filepath", "label"} <= set(table.cells) and "speaker" not in table.names


def name_speakers(table: Table, rows: Sequence[dict[str, str]]) -> None:
    """Take the labels for speakers, unless they look like classes or the files' names show other speakers."""
    if not is_labelled(table):
        return
    labels = [row.get("label", "") for row in rows]
    named = read_layout([trail_of(row.get("path", "")) for row in rows]).speakers
    contradicted = any(named) and len(set(zip(labels, named, strict=True))) > len(set(labels))
    if len(set(labels)) > 1 and not grouping(set(labels)) and not contradicted:
        for row, label in zip(rows, labels, strict=True):
            row["speaker"] = label
