"""Lists with bars and no header: LJSpeech's `id|text|normalised` and VITS's `path|speaker|text`."""

from pathlib import Path

from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import Table


def open_filelist(source: Source, path: Path) -> Table | None:
    rows = [line.split("|") for line in source.lines(path, streamed=True) if line.strip()]
    # The last field is known for text by its spaces.
    if {len(row) for row in rows} not in ({2}, {3}) or 2 * sum(" " in r[-1].strip() for r in rows) < len(
        rows
    ):
        return None
    middle = "unnormalised" if 2 * sum(" " in row[1].strip() for row in rows) >= len(rows) else "speaker"
    return Table(["path", "text"] if len(rows[0]) == 2 else ["path", middle, "text"], iter(rows))
