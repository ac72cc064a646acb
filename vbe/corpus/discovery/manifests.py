"""Speech that a table lists, one row an utterance."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vbe.corpus.discovery import huggingface, nemo, speechbrain
from vbe.corpus.discovery.locating import Listing, locate
from vbe.corpus.discovery.sidecars import known_genders
from vbe.corpus.discovery.spans import seconds, span_of
from vbe.corpus.names import ids_of, trail_of
from vbe.corpus.source import Source
from vbe.corpus.speech import TAGS, Utterance
from vbe.corpus.tabular.headers import Table
from vbe.corpus.tabular.rows import as_text, require_once
from vbe.errors import InputError

NEEDS = ["path|utterance"]

_LABELS = ("speaker", "text", "gender", "recording", "label", *TAGS)
_COLUMNS = ("path", "utterance", "start", "end", "stop", "duration", *_LABELS)
_TEXT_FILE = re.compile(r"\S+\.(txt|lab)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"^(\$\w+|\$?\{\w+\})/")  # SpeechBrain's $data_root


def read_manifest(source: Source, path: Path, table: Table) -> Listing:
    name, names = source.name(path), table.names
    require_once(names, _COLUMNS, name)
    places = {column: names.index(column) for column in _COLUMNS if column in names}
    rows: list[dict[str, str]] = []
    embedded = False
    for cells in table.rows:
        row = {column: as_text(cells[at]) for column, at in places.items() if not isinstance(cells[at], dict)}
        embedded |= huggingface.take_audio(source, cells, row, f"{path.stem}-{len(rows)}")
        rows.append(row)
        source.admit_files(len(rows), path)
    if not rows:
        raise InputError(f"{name} has no rows below its header; give a table with some.")
    texts = {row.get("text", "") for row in rows}
    counts = table.cells[places.get("text", 0)].lower() == "words" and "".join(texts).isdigit()
    if counts or all(_TEXT_FILE.fullmatch(text) for text in texts):  # such files are found by their names
        rows = [row | {"text": ""} for row in rows]
    nemo.name_speakers(table, rows)
    in_samples = speechbrain.counts_samples(names, rows)
    entries = _entries(rows, name, speechbrain.NOMINAL_RATE if in_samples else 1)
    listing = Listing(entries, []) if embedded else locate(source, path, entries)
    return replace(
        listing,
        utterances=list(map(speechbrain.at_own_rate, listing.utterances))
        if in_samples
        else listing.utterances,
        genders=known_genders((row.get("speaker", ""), row.get("gender", "")) for row in rows),
        classes=frozenset(row[key] for row in rows for key in ("label", *TAGS) if row.get(key)),
    )


def _entries(rows: Sequence[dict[str, str]], table: str, a_second: int) -> list[Utterance]:
    places = [
        _PLACEHOLDER.sub("", row.get("path", row.get("utterance", "")).replace("\\", "/")) for row in rows
    ]
    if not all(places):
        raise InputError(f"{table}: the row {rows[places.index('')]} names no file; fill it in or remove it.")
    entries: dict[tuple[str, str], Utterance] = {}
    parts = Counter(
        place for place, _ in {(p, row.get("start")) for p, row in zip(places, rows, strict=True)}
    )
    for row, place, default in zip(rows, places, ids_of([trail_of(place) for place in places]), strict=True):
        span = _span(row, row.get("utterance") or default, table, a_second)
        cut = span and (span[0] or parts[place] > 1)
        name = row.get("utterance") or (f"{default}-{span[0]:g}" if span and cut else default)
        text = " ".join(row.get("text", "").split()) or None
        emotion, language = (row.get(tag, "").lower() or None for tag in TAGS)
        entry = Utterance(name, row.get("speaker", ""), Path(place), row.get("recording", ""), text, span)
        entry = replace(entry, emotion=emotion, language=language)
        if entries.setdefault((name, place), entry) != entry:
            raise InputError(f"{table}: {name} has two rows that differ; keep one.")
    return list(entries.values())


def _span(row: dict[str, str], key: str, table: str, a_second: int) -> tuple[float, float] | None:
    start, end = row.get("start"), row.get("end") or row.get("stop")
    if start and not end and row.get("duration"):
        end = str(round(seconds(start) + seconds(row["duration"]), 6))
    return span_of(start or "0", end or "-1", key, table, a_second=a_second) if start or end else None
