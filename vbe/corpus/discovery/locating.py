"""Finds the audio that a list names, even after the files were moved or converted."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from vbe.corpus.names import is_audio, match_keys, trail_of
from vbe.corpus.source import Source
from vbe.corpus.speech import LeftOut, Utterance
from vbe.errors import InputError


@dataclass(frozen=True)
class Listing:
    utterances: list[Utterance]
    missing: list[LeftOut]
    genders: dict[str, str] = field(default_factory=dict)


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
    spare = {str(file): file for file in source.files if is_audio(file) and file not in claimed}
    nearby = {name: file for name, file in spare.items() if file.is_relative_to(listing.parent)} or spare
    for files in (nearby, _without_affixes(nearby)):
        by_id = _same_names([entry.id for entry in entries], files)
        by_path = _same_names(list(stated), files)
        if moved := any(
            e.id in by_id or str(e.path) in by_path for e in entries if str(e.path) not in inside
        ):
            break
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

    found, missing = [], []
    for entry in entries:
        name = str(entry.path)
        whole = inside.get(name) or same_folder(entry, by_path.get(name))
        own = None if name in inside else same_folder(entry, by_id.get(entry.id))
        if own and own != whole:  # a segment that was written to a file of its own
            found.append(replace(entry, path=own, span=None))
        elif path := whole or (None if moved else stated[name]):
            found.append(replace(entry, path=path))
        else:
            where = " in what was given" if moved or source.limits.confined else ""
            missing.append(LeftOut(entry.id, f"{listing.name} names {name}, which is not found{where}"))
    return Listing(found, missing)


def _without_affixes(files: dict[str, Path]) -> dict[str, Path]:
    """By their names less the words that all of them begin or end with, as `_anon` in `x_anon.wav`."""
    stems = [file.stem for file in files.values()]
    start, end = (os.path.commonprefix([stem[::way] for stem in stems]) for way in (1, -1))  # noqa: RUF071
    prefix = re.match(r"([^\W\d_]+[-_.])?", start)
    suffix = re.sub(r"[^-_.]*$", "", end)[::-1]
    cuts = set(product(("", prefix[0] if prefix else ""), ("", suffix)))
    return {
        f"{file.parent / file.stem.removeprefix(start).removesuffix(end)}{file.suffix}": file
        for file in files.values()
        for start, end in cuts
    }


def _same_names(names: Sequence[str], files: dict[str, Path]) -> dict[str, Path]:
    """The one file that each name means, whatever its extension and the folders above it."""
    if not files:
        return {}
    # The keys are numbers, so that the full paths do not count as ids that have to match whole.
    paths = list(files)
    wanted, held = match_keys(
        [{str(i): trail_of(n) for i, n in enumerate(group)} for group in (names, paths)]
    )
    counts = Counter(held.values())
    by_key = {key: files[paths[int(i)]] for i, key in held.items() if counts[key] == 1}
    return {names[int(i)]: by_key[key] for i, key in wanted.items() if key in by_key}
