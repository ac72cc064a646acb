"""Finds the audio that a list names, even after the files were moved or converted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vbe.corpus.matching import partners, told
from vbe.corpus.names import AUDIO_FOLDER, is_audio
from vbe.corpus.source import Source
from vbe.corpus.speech import LeftOut, Utterance
from vbe.errors import InputError


@dataclass(frozen=True)
class Listing:
    utterances: list[Utterance]
    missing: list[LeftOut]
    genders: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    classes: frozenset[str] = frozenset()  # labels that are not said to be speakers


def locate(source: Source, listing: Path, entries: Sequence[Utterance]) -> Listing:
    """Find each entry's audio. Audio in the source comes before any that lies elsewhere.

    An anonymised folder often has a copy of the original's list, which still points at the original audio.
    """
    source.admit_files(len(entries), listing)
    stated = {
        str(path): source.resolve(str(path), listing.parent) for path in {entry.path for entry in entries}
    }
    inside = {name: path for name, path in stated.items() if path and path.is_relative_to(source.root)}
    claimed = set(inside.values())
    lost = source.path != source.root and not any(stated.values())
    files = _neighbours(source) if lost else source.files
    spare = {str(file): file for file in files if is_audio(file) and file not in claimed}
    nearby = {name: file for name, file in spare.items() if file.is_relative_to(listing.parent)} or spare
    unsettled = nearby and len(inside) < len(stated)
    by_id, by_path = (
        {name: nearby[file] for name, file in partners(names, nearby).items()} if unsettled else {}
        for names in ([entry.id for entry in entries], stated)
    )
    moved = any(e.id in by_id or str(e.path) in by_path for e in entries if str(e.path) not in inside)
    outside = [path for name, path in stated.items() if path and name not in inside]
    unmatched = list(nearby.values())
    if outside and not moved and 2 * len(unmatched) >= len(outside):
        raise InputError(
            f"{source.name(listing)} leads to audio outside {source.name()}, which has other audio of its "
            f"own, such as {unmatched[0].name}. If that is the speech, list it there; if not, move it away."
        )
    listed, held = (
        {e.path.parent.name for e in entries} - {""},
        {file.parent.name for file in nearby.values()},
    )

    def same_folder(entry: Utterance, file: Path | None) -> Path | None:
        """Where the listed folders were kept, bo/3.wav is not to be found as cy/3.wav."""
        kept = file and (entry.path.parent.name in held or file.parent.name in listed)
        return None if file and kept and file.parent.name != entry.path.parent.name else file

    found, missing, pairs = [], [], []
    for entry in entries:
        name = str(entry.path)
        whole = inside.get(name) or same_folder(entry, by_path.get(name))
        own = None if name in inside else same_folder(entry, by_id.get(entry.id))
        if own and own != whole:  # a segment that was written to a file of its own
            found.append(replace(entry, path=own, span=None, channel=None))
            pairs.append((entry.id, own.name))
        elif path := whole or (None if moved else stated[name]):
            found.append(replace(entry, path=path))
            pairs.append((entry.path.name, path.name))
        else:
            where = " in what was given" if moved or source.limits.confined else ""
            missing.append(LeftOut(entry.id, f"{listing.name} names {name}, which is not found{where}"))
    return Listing(found, missing, notes=told(pairs))


def _neighbours(source: Source) -> list[Path]:
    """The files beside a list that was given alone, and those in folders such as `clips` or `wavs`."""
    folders = [one for one in source.siblings(source.path) if AUDIO_FOLDER.fullmatch(one.name)]
    return [*source.files_in(source.root), *(f for one in folders for f in replace(source, path=one).files)]
