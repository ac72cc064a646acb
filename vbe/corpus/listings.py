"""Speech that a file lists: a Kaldi data folder, or a manifest."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vbe.corpus.headers import has_columns
from vbe.corpus.lists import known_genders, read_map, read_speakers
from vbe.corpus.names import ids_of, is_audio, match_keys, trail_of
from vbe.corpus.source import Source
from vbe.corpus.speech import LeftOut, Utterance
from vbe.errors import InputError

# Commands that only decode one file, with its path as the group. They are matched and never run.
_PLAIN_DECODING = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+| --(?:decode|stdout|silent))+ (\S+)"
    r"|sox(?: -t \w+)? (\S+)(?: -[trbce] [\w-]+)* -"
    r"|ffmpeg(?: -nostdin| -(?:v|loglevel) \w+)* -i (\S+)(?: -(?:f|ar|ac|acodec) \w+)* (?:-|pipe:1?)"
    r"|sph2pipe(?: -f (?:wav|rif)| -p)* (\S+)"
    r"|cat (\S+)) ?\|"
)


@dataclass(frozen=True)
class Listing:
    utterances: list[Utterance]
    missing: list[LeftOut]
    genders: dict[str, str] = field(default_factory=dict)


def read_kaldi(source: Source, folder: Path) -> Listing:
    scp = folder / "wav.scp"
    stated = {key: _audio_path(entry, key, source.name(scp)) for key, entry in read_map(source, scp).items()}
    speakers = read_speakers(source, folder)
    texts = read_map(source, folder / "text") if source.holds(folder / "text") else {}
    if not source.holds(segments := folder / "segments"):
        entries = [
            Utterance(k, speakers.get(k, ""), Path(path), text=texts.get(k)) for k, path in stated.items()
        ]
        return _locate(source, scp, entries)
    entries = []
    for key, entry in read_map(source, segments, form="<utterance> <recording> <start> <end>").items():
        recording, start, end = entry.split()
        if recording not in stated:
            raise InputError(f"{source.name(segments)}: {recording} is not in wav.scp; add it there.")
        span = _span(start, end, key, source.name(segments))
        entries.append(
            Utterance(key, speakers.get(key, ""), Path(stated[recording]), recording, texts.get(key), span)
        )
    return _locate(source, scp, entries)


def is_manifest(source: Source, path: Path) -> bool:
    """Whether a table found in a folder describes its speech, unlike a table of results."""
    return path.stem.lower() == "manifest" or has_columns(source, path, ["path|utterance", "speaker|text"])


def read_manifest(source: Source, path: Path) -> Listing:
    from vbe.corpus.tables import read_table  # Arrow is slow to import, and most folders have no table

    words = ["path", "utterance", "speaker", "text", "gender", "recording", "start", "end"]
    table = read_table(source, path, needs=["path|utterance"], words=words)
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
        if entries.setdefault((name, place), entry) != entry:
            raise InputError(f"{table.name}: {name} has two rows that differ; keep one.")
    genders = known_genders((row.get("speaker", ""), row.get("gender", "")) for row in rows)
    return replace(_locate(source, path, list(entries.values())), genders=genders)


def _locate(source: Source, listing: Path, entries: Sequence[Utterance]) -> Listing:
    """Find each entry's audio. Audio in the source comes before any that lies elsewhere.

    An anonymised folder often has a copy of the original's list, which still points at the original audio.
    """
    if len(entries) > source.limits.files:
        raise InputError(
            f"{source.name(listing)} lists more than the limit of {source.limits.files:,} files; give fewer."
        )
    stated = {
        str(path): source.resolve(str(path), listing.parent) for path in {entry.path for entry in entries}
    }
    inside = {name: path for name, path in stated.items() if path and path.is_relative_to(source.root)}
    claimed = set(inside.values())
    spare = {str(file): file for file in source.files if is_audio(file) and file not in claimed}
    nearby = {name: file for name, file in spare.items() if file.is_relative_to(listing.parent)} or spare
    by_id = _same_names([entry.id for entry in entries], nearby)
    by_path = _same_names(list(stated), nearby)
    moved = any(e.id in by_id or str(e.path) in by_path for e in entries if str(e.path) not in inside)
    found, missing = [], []
    for entry in entries:
        name = str(entry.path)
        if name not in inside and entry.id in by_id:
            found.append(replace(entry, path=by_id[entry.id], span=None))
        elif path := inside.get(name) or by_path.get(name) or (None if moved else stated[name]):
            found.append(replace(entry, path=path))
        else:
            where = " in what was given" if moved or source.limits.confined else ""
            missing.append(LeftOut(entry.id, f"{listing.name} names {name}, which is not found{where}"))
    return Listing(found, missing)


def _same_names(names: Sequence[str], files: dict[str, Path]) -> dict[str, Path]:
    """The one file that each name means, whatever its extension and the folders above it."""
    if not files:
        return {}
    # The keys are numbers, so that the full paths do not count as ids that have to match whole.
    paths = list(files.values())
    wanted, held = match_keys(
        [{str(i): trail_of(n) for i, n in enumerate(group)} for group in (names, paths)]
    )
    counts = Counter(held.values())
    by_key = {key: paths[int(i)] for i, key in held.items() if counts[key] == 1}
    return {names[int(i)]: by_key[key] for i, key in wanted.items() if key in by_key}


def _audio_path(entry: str, key: str, name: str) -> str:
    if not entry.endswith("|"):
        return entry.strip("\"'")
    try:
        words = shlex.split(entry)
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
