"""lhotse's manifests: cuts, or supervisions with their recordings. Each supervision is an utterance."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vbe.corpus.discovery.locating import Listing, locate
from vbe.corpus.discovery.pipes import decoded_file
from vbe.corpus.discovery.sidecars import known_genders
from vbe.corpus.discovery.spans import span_of
from vbe.corpus.source import Source
from vbe.corpus.speech import Utterance
from vbe.corpus.tabular.headers import Table
from vbe.corpus.tabular.objects import open_objects
from vbe.corpus.tabular.rows import as_text
from vbe.errors import InputError

Record = Mapping[str, Any]


def kind_of(table: Table) -> str:
    """Which of lhotse's three manifests this is, if any."""
    keys = set(table.cells)
    if keys & {"supervisions", "tracks"} and "type" in keys:
        return "cuts"
    if {"sources", "sampling_rate"} <= keys:
        return "recordings"
    supervises = {"recording_id", "start", "duration", "channel"} <= keys and "path" not in table.names
    return "supervisions" if supervises else ""


def read_lhotse(source: Source, path: Path, table: Table) -> Listing:
    name = source.name(path)
    try:
        spoken = list(_supervisions(source, path, table))
        entries = [_entry(*one, name) for one in spoken]
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} has an entry that is mixed, or lacks its recording or times ({error}); write each "
            "utterance to a file and list those."
        ) from error
    genders = known_genders((as_text(one.get("speaker")), as_text(one.get("gender"))) for one, _, _ in spoken)
    return replace(locate(source, path, list(dict.fromkeys(entries))), genders=genders)


def _supervisions(source: Source, path: Path, table: Table) -> Iterator[tuple[Record, Record, float]]:
    """Each with its recording, and the time in that from which its start is counted."""
    if (kind := kind_of(table)) == "cuts":
        for cut in _records(table):
            yield from (
                (one, cut["recording"], cut["start"]) for one in cut["supervisions"] or [cut | {"start": 0}]
            )
        return
    other = "recordings" if kind == "supervisions" else "supervisions"
    beside = path.with_name(other.join(path.name.rsplit(kind, 1)))
    if beside == path or not source.holds(beside):
        raise InputError(f"{source.name(path)} has lhotse's {kind} alone; put its {other} beside it.")
    both = {kind: _records(table), other: _records(open_objects(source, beside, ["utterance"]))}
    recordings = {one["id"]: one for one in both["recordings"]}
    yield from ((one, recordings[one["recording_id"]], 0) for one in both["supervisions"])


def _records(table: Table) -> Iterator[dict[str, Any]]:
    return (dict(zip(table.cells, row, strict=True)) for row in table.rows)


def _entry(supervision: Record, recording: Record, origin: float, name: str) -> Utterance:
    key, wanted = as_text(supervision["id"]), supervision.get("channel") or 0
    channels = wanted if isinstance(wanted, list) else [wanted]
    audio: Record = next((one for one in recording["sources"] if channels[0] in one["channels"]), {})
    changes = {one["name"] for one in recording.get("transforms") or ()} - {"Resample"}
    if changes or audio["type"] not in ("file", "command"):
        raise InputError(
            f"{name}: {key} is not a plain file ({min(changes, default=audio['type'])}); write its audio to "
            "a file and list that."
        )
    path, channel = Path(audio["source"]), None
    if audio["type"] == "command":
        path, channel = decoded_file(audio["source"], key, name)
    elif len(channels) == 1 < len(audio["channels"]):
        channel = audio["channels"].index(channels[0])
    start = origin + supervision["start"]
    span = span_of(f"{start:.6f}", f"{start + supervision['duration']:.6f}", key, name)
    labels = (supervision.get("custom") or {}) | dict(supervision)
    speaker, text, emotion, language = (
        as_text(labels.get(k)) for k in ("speaker", "text", "emotion", "language")
    )
    entry = Utterance(key, speaker, path, as_text(recording["id"]), text or None, span, channel=channel)
    return replace(entry, emotion=emotion.lower() or None, language=language.lower() or None)
