"""Reads the speakers out of folder and file names, where these leave no doubt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from vbe.corpus.names import LIBRISPEECH, VCTK, Trail

# Folders and prefixes that sort speech by something other than its speaker.
_GROUP = re.compile(
    r"(females?|males?|wom[ae]n|m[ae]n|train(ing)?|dev|test(ing)?|val(id|idation)?|eval(uation)?|enrol+(s|ment)?"
    r"|trials?|ref(erence)?s?|inputs?|out(put)?s?|orig(inal)?|anon(ymi[sz]ed)?|clean|noisy|protected|purified"
    r"|real|fake|spoof|bonafide|source|target|wavs?|flac|mp3|audio|clips?|data|files?|samples?|batch|part|shard"
    r"|split|fold|set|group|chunk|seg(ment)?|sess?(ion)?|day|take|rec(ording)?|chapter|book|video|mic|dr|track"
    r"|utt(erance)?|sent(ence)?|neutral|happy|sad|angry|english|german|french|spanish)"
    r"([-_ ].*|\d.*|(?-i:[A-Z]))?",
    re.IGNORECASE,
)
_DATE = re.compile(r"(19|20)\d\d[-_]?[01]\d[-_]?[0-3]\d")
_MARKED_SPEAKER = re.compile(r"(?<![a-z])((?:spk|speaker|actor)[-_ ]?[a-z]?\d+|id\d{5})(?!\d)", re.IGNORECASE)
_COUNTER = re.compile(r"([a-z]*)\d+[a-z]?", re.IGNORECASE)
_SEPARATOR = re.compile(r"[-_ ]+")


@dataclass(frozen=True)
class Layout:
    name: str
    speakers: Sequence[str]  # one a file; "" where its name does not tell
    recordings: Sequence[str] = ()
    doubt: str = ""  # why there are no speakers


def read_layout(trails: Sequence[Trail]) -> Layout:
    levels = zip(*(trail[:-1] for trail in trails), strict=False)
    wrapper = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    inner = [trail[wrapper:] for trail in trails]
    names = [trail[-1] for trail in trails]
    by_folder = _by_folder(inner) if sum(len(trail) > 1 for trail in inner) * 2 > len(inner) else None
    for layout, pattern in (("LibriSpeech", LIBRISPEECH), ("VCTK", VCTK)):
        speakers = [match[1] if (match := pattern.match(name)) else "" for name in names]
        if sum(map(bool, speakers)) * 2 > len(names):
            renamed = by_folder and not by_folder.doubt and _renames(by_folder.speakers, speakers)
            return by_folder if by_folder and renamed else Layout(layout, speakers)
    if by_folder:
        return by_folder
    if prefixes := _by_name(names):
        return Layout("flat", prefixes)
    return _unclear("flat", names, "the file names do not clearly begin with the speaker")


def _by_folder(trails: Sequence[Trail]) -> Layout:
    nested = [trail for trail in trails if len(trail) > 1]
    for level in range(min(map(len, nested)) - 1):
        folders = {trail[level] for trail in nested}
        marked = all(_MARKED_SPEAKER.fullmatch(folder) for folder in folders)
        echoed = all(re.match(re.escape(trail[level]) + r"[-_ ]", trail[-1]) for trail in nested)
        if marked or (echoed and not grouping(folders) and not _speakers_below(nested, level)):
            return _at_level(trails, level)
    if group := grouping({trail[0] for trail in nested}):
        return _unclear("folder", trails, f"a folder named {group} is unlikely to be one speaker")
    if _speakers_below(nested, 0):
        return _unclear("folder", trails, "either level of folders could be the speakers")
    prefixes = _by_name([trail[-1] for trail in nested])
    if prefixes and not "".join(prefixes).isdigit():
        pairs = set(zip(prefixes, (trail[0] for trail in nested), strict=True))
        if len(pairs) > len(set(prefixes)):
            return _unclear("folder", trails, "either the folders or the file names could give the speakers")
    return _at_level(trails, 0)


def _speakers_below(trails: Sequence[Trail], level: int) -> bool:
    """Whether the folders one level down might be people, and not chapters or sittings."""
    below = {trail[level + 1] for trail in trails if len(trail) > level + 2}
    return len(below) > 1 and not all(
        _GROUP.fullmatch(name) or re.fullmatch(r"[\d_-]+", name) for name in below
    )


def _at_level(trails: Sequence[Trail], level: int) -> Layout:
    speakers = [trail[level] if len(trail) > level + 1 else "" for trail in trails]
    recordings = ["/".join(trail[level:-1]) if len(trail) > level + 2 else "" for trail in trails]
    return Layout("speaker-folder", speakers, recordings)


def _by_name(names: Sequence[str]) -> list[str] | None:
    """The first word of each name, unless another word could just as well be the speaker."""
    marked = [_MARKED_SPEAKER.findall(name) for name in names]
    if all(len(found) == 1 for found in marked):
        return [found[0] for found in marked]
    words = [_SEPARATOR.split(name) for name in names]
    if len({len(row) for row in words}) > 1 or len(words[0]) < 2 or any(map(_DATE.match, names)):
        return None
    first, *later = zip(*words, strict=True)
    varying = [set(column) for column in later if len(set(column)) > 1]
    if grouping(set(first)) or len(varying) > 2 or not all(first):
        return None
    if len(set(first)) == 1:  # one speaker, or a prefix before the speaker
        return list(first) if len(varying) < 2 and all(map(_counts, varying)) else None
    if all(word.isdigit() for word in first):  # speakers' numbers repeat, and are followed by numbers
        numbered = all(word.isdigit() or _GROUP.fullmatch(word) for column in varying for word in column)
        return list(first) if numbered and len(set(first)) < len(names) else None
    harmless = all(_counts(column) or len(column) == len(names) > len(set(first)) for column in varying)
    return list(first) if harmless else None


def _counts(words: set[str]) -> bool:
    """Whether these only number the files, as 001, 002 or take1, take2 do."""
    prefixes = {match[1] if (match := _COUNTER.fullmatch(word)) else None for word in words}
    return all(
        prefix is not None and (len(prefix) < 2 or _GROUP.fullmatch(prefix)) for prefix in prefixes
    ) and (
        not {str(prefix).lower() for prefix in prefixes} & {"f", "m", "p"}  # these number people
    )


def grouping(names: set[str]) -> str | None:
    """One of these names that is not a person's, such as `train` or `happy`."""
    if {name.lower() for name in names} <= {"f", "m"}:
        return min(names)
    return min((name for name in names if _GROUP.fullmatch(name) or _DATE.match(name)), default=None)


def _renames(folders: Sequence[str], speakers: Sequence[str]) -> bool:
    """Whether the folders hold the same speakers under other names."""
    pairs = set(zip(folders, speakers, strict=True))
    return folders != speakers and len(pairs) == len(set(folders)) == len(set(speakers))


def _unclear(name: str, files: Sequence[object], doubt: str) -> Layout:
    return Layout(name, [""] * len(files), doubt=doubt)
