"""Several manifests as one: the splits of a corpus, or tables that say different things of the same files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from vbe.corpus.discovery.locating import Listing
from vbe.corpus.names import ids_of, trail_of
from vbe.corpus.source import Source, relative
from vbe.corpus.speech import TAGS, Utterance
from vbe.errors import InputError

_SPLIT = re.compile(r"(?<![a-z])(train|dev|test|val|eval|enrol|trial)|\d{5}", re.IGNORECASE)
_LABELS = ("speaker", "text", "recording", *TAGS)


def joined(source: Source, parts: Mapping[Path, Listing]) -> Listing:
    """One that is named `manifest` says which files count, and the others only fill its gaps."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    chief = [path for path in parts if path.stem.lower() == "manifest" and path.parent == source.root][:1]
    first, *later = dict.fromkeys([*chief, *parts])
    found = {_place(u): u for u in parts[first].utterances}
    for path in later:
        own = {_place(u): u for u in parts[path].utterances}
        if not chief and not _belong(found, own, [relative(one, source.root) for one in (first, path)]):
            raise InputError(
                f"{source.name()} has several manifests ({relative(first, source.root)}, "
                f"{relative(path, source.root)}) that are not parts of one; give the path of one, or keep "
                "only one."
            )
        for place, utterance in own.items():
            if place in found or not chief:
                old = found.get(place, utterance)
                found[place] = replace(old, **{k: getattr(old, k) or getattr(utterance, k) for k in _LABELS})
    counted = [parts[path] for path in chief or parts]
    names = ", ".join(relative(path, source.root) for path in list(parts)[:5])
    return Listing(
        _distinct(list(found.values())),
        list(dict.fromkeys(item for part in counted for item in part.missing)),
        {speaker: gender for path in (*later, first) for speaker, gender in parts[path].genders.items()},
        [f"{len(parts)} manifests were read as one: {names}.", *(n for one in counted for n in one.notes)],
        frozenset(label for part in parts.values() for label in part.classes),
    )


def _place(utterance: Utterance) -> object:
    return utterance.path, utterance.span, utterance.channel


def _belong(found: Mapping[object, Utterance], own: Mapping[object, Utterance], names: list[str]) -> bool:
    """The same speakers in other files may be the original and the anonymised speech, which must not mix."""
    if shared := found.keys() & own.keys():
        labels = ({getattr(one[place], key) for one in (found, own)} for place in shared for key in _LABELS)
        return all(len(said - {"", None}) < 2 for said in labels)
    a, b = ({u.speaker for u in one.values()} for one in (found, own))
    splits = [[match[0].lower() for match in _SPLIT.finditer(name)] for name in names]
    return not a & b or (all(splits) and splits[0] != splits[1])


def _distinct(utterances: list[Utterance]) -> list[Utterance]:
    """Ids that came from file names take more folders, where those of two manifests are the same."""
    trails = [trail_of(u.path) for u in utterances]
    named = all("/".join(trail).endswith(u.id) for u, trail in zip(utterances, trails, strict=True))
    if not named or len({u.id for u in utterances}) == len(utterances):
        return utterances
    return [replace(u, id=name) for u, name in zip(utterances, ids_of(trails), strict=True)]
