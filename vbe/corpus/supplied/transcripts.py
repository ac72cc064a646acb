"""Transcripts that the user's own recogniser made: a table, or lines as in Kaldi's `text`."""

from collections.abc import Sequence
from pathlib import Path

from vbe.corpus.discovery.sidecars import read_map
from vbe.corpus.matching import match_keys
from vbe.corpus.names import trail_of
from vbe.corpus.source import open_source
from vbe.corpus.speech import Utterance
from vbe.corpus.tabular.rows import is_table
from vbe.corpus.tabular.tables import read_table
from vbe.errors import InputError
from vbe.limits import DESKTOP


def read_ready_transcripts(path: Path, utterances: Sequence[Utterance]) -> dict[str, str]:
    """By utterance id. None may be missing, or leaving out the worst would flatter the system."""
    if not path.is_file():
        raise InputError(f"There is no file {path}: name a file of transcripts.")
    with open_source(
        path, DESKTOP, "a table of utterance and text, or lines that begin with the id"
    ) as source:
        if is_table(path):
            needs, words = ["utterance|path", "text"], ["utterance", "path", "text"]
            rows = read_table(source, source.path, needs=needs, words=words).rows()
            texts = {row.get("utterance") or row.get("path", ""): row["text"] for row in rows}
            if len(texts) < len({tuple(row.values()) for row in rows}):
                raise InputError(f"{path.name} has two different rows for one utterance: keep one.")
        else:
            texts = read_map(source, source.path)
    wanted, held = match_keys(
        [{name: trail_of(name) for name in ids} for ids in ([u.id for u in utterances], texts)]
    )
    by_key = {key: texts[name] for name, key in held.items()}
    if missing := [name for name, key in wanted.items() if key not in by_key]:
        raise InputError(
            f"{path.name} has no transcript for {len(missing)} utterances, such as {missing[0]}: give each a "
            "line, with no words where none were recognised."
        )
    return {name: by_key[key] for name, key in wanted.items()}
