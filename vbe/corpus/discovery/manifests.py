"""Speech that a file lists: a Kaldi data folder, or a manifest."""

import math
import re
import shlex
from dataclasses import replace
from pathlib import Path

from vbe.corpus.discovery.locating import Listing, locate
from vbe.corpus.discovery.sidecars import known_genders, read_map, read_speakers
from vbe.corpus.names import ids_of, trail_of
from vbe.corpus.source import Source
from vbe.corpus.speech import TAGS, Utterance
from vbe.corpus.tabular.headers import has_columns
from vbe.errors import InputError

# Commands that only decode one file, with its path as the group. They are matched and never run.
_PLAIN_DECODING = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+| --(?:decode|stdout|silent))+ (\S+)"
    r"|sox(?: -t \w+)? (\S+)(?: -[trbce] [\w-]+)* -"
    r"|ffmpeg(?: -nostdin| -(?:v|loglevel) \w+)* -i (\S+)(?: -(?:f|ar|ac|acodec) \w+)* (?:-|pipe:1?)"
    r"|sph2pipe(?: -f (?:wav|rif)| -p)* (\S+)"
    r"|cat (\S+)) ?\|"
)


def read_kaldi(source: Source, folder: Path) -> Listing:
    scp = folder / "wav.scp"
    stated = {key: _audio_path(entry, key, source.name(scp)) for key, entry in read_map(source, scp).items()}
    speakers = read_speakers(source, folder)
    texts = read_map(source, folder / "text") if source.holds(folder / "text") else {}
    if not source.holds(segments := folder / "segments"):
        entries = [
            Utterance(k, speakers.get(k, ""), Path(path), text=texts.get(k)) for k, path in stated.items()
        ]
        return locate(source, scp, entries)
    entries = []
    for key, entry in read_map(source, segments, form="<utterance> <recording> <start> <end>").items():
        recording, start, end = entry.split()
        if recording not in stated:
            raise InputError(f"{source.name(segments)}: {recording} is not in wav.scp; add it there.")
        span = _span(start, end, key, source.name(segments))
        entries.append(
            Utterance(key, speakers.get(key, ""), Path(stated[recording]), recording, texts.get(key), span)
        )
    return locate(source, scp, entries)


def is_manifest(source: Source, path: Path) -> bool:
    """Whether a table found in a folder describes its speech, unlike a table of results."""
    return path.stem.lower() == "manifest" or has_columns(source, path, ["path|utterance", "speaker|text"])


def read_manifest(source: Source, path: Path) -> Listing:
    from vbe.corpus.tabular.tables import read_table  # Arrow is slow to import

    words = ["path", "utterance", "speaker", "text", "gender", "recording", "start", "end", *TAGS]
    table = read_table(source, path, needs=["path|utterance"], words=words)
    source.admit_files(len(table.numbers), path)
    rows = table.rows()
    places = [row.get("path", row.get("utterance", "")).replace("\\", "/") for row in rows]
    if not all(places):
        raise InputError(
            f"{table.name}: the row {rows[places.index('')]} names no file; fill it in or remove it."
        )
    entries: dict[tuple[str, str], Utterance] = {}
    for row, place, default in zip(rows, places, ids_of([trail_of(place) for place in places]), strict=True):
        name, span = row.get("utterance") or default, None
        if row.get("start") or row.get("end"):
            span = _span(row.get("start") or "0", row.get("end") or "-1", name, table.name)
            name = row.get("utterance") or f"{default}-{span[0]:g}"
        text = " ".join(row.get("text", "").split()) or None
        entry = Utterance(name, row.get("speaker", ""), Path(place), row.get("recording", ""), text, span)
        emotion, language = (row.get(tag, "").lower() or None for tag in TAGS)
        entry = replace(entry, emotion=emotion, language=language)
        if entries.setdefault((name, place), entry) != entry:
            raise InputError(f"{table.name}: {name} has two rows that differ; keep one.")
    genders = known_genders((row.get("speaker", ""), row.get("gender", "")) for row in rows)
    return replace(locate(source, path, list(entries.values())), genders=genders)


def _audio_path(entry: str, key: str, name: str) -> str:
    if not entry.endswith("|"):
        return entry.strip("\"'")
    try:
        words = shlex.split(entry[:4096])
    except ValueError:
        words = []
    plain = _PLAIN_DECODING.fullmatch(" ".join(word.replace(" ", "\0") for word in words))
    if not plain or re.search(r"[;&`$<>|]", entry[:-1]):
        raise InputError(
            f"{name}: {key} comes from a command that does more than decode a file, and commands are never "
            "run; write its audio to a file and list that."
        )
    return "".join(filter(None, plain.groups())).replace("\0", " ")


def _span(start: str, end: str, key: str, name: str) -> tuple[float, float]:
    """Kaldi writes -1 for the end of the recording."""
    try:
        first, last = (float(time.replace(",", ".")) for time in (start, end))
    except ValueError:
        first = last = math.nan
    if not (0 <= first < 1e7 and (first < last < 1e7 or last == -1)):
        raise InputError(
            f"{name}: {key} runs from {start} to {end}; give a start and a later end, in seconds."
        )
    return first, math.inf if last == -1 else last
