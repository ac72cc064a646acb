"""A Hugging Face data set, whose audio column holds a path and perhaps the file's bytes."""

import re
from collections.abc import Sequence
from typing import Any

from vbe.corpus.names import trail_of
from vbe.corpus.source import Source
from vbe.corpus.tabular.rows import as_text


def take_audio(source: Source, cells: Sequence[Any], row: dict[str, str], default: str) -> bool:
    """Point the row at its audio. True if that was in the table, and is now a temporary file."""
    audio = next((cell for cell in cells if isinstance(cell, dict) and cell.keys() & {"path", "bytes"}), None)
    if audio is None:
        return False
    row["path"] = as_text(audio.get("path")) or row.get("path", "")
    if not isinstance(audio.get("bytes"), bytes):
        return False
    *folders, stem = map(_harmless, trail_of(row["path"] or row.get("utterance") or default)[-4:])
    file = source.scratch.joinpath("audio", *folders, f"{stem}.wav")  # the decoder goes by the content
    if file.exists():
        file = file.with_stem(f"{stem}-{default}")
    with source.reading(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(audio["bytes"])
    row["path"] = file.as_posix()
    return True


def _harmless(name: str) -> str:
    return re.sub(r'^\.|[\x00-\x1f:*?"<>|]', "_", name)
