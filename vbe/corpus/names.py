"""Utterance ids from file names, and how the ids of several versions are matched.

A trail is a file's folders and its name without the extension. Where file names repeat, as with `001.wav`
under each speaker, more of the trail tells them apart.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from vbe.corpus.source import printable

Trail = tuple[str, ...]

# People keep these beside the WAV files that they made from them.
OFTEN_CONVERTED = {".m4a", ".aac", ".wma", ".webm", ".mp4", ".amr", ".3gp", ".mka", ".caf", ".au", ".wv"}
AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".sph", *OFTEN_CONVERTED}
LIBRISPEECH = re.compile(r"(\d+)(?:-(\d+)-0\d{3}|_(\d+)_0\d{5})(?!\d)")  # also LibriTTS and MLS
VOXCELEB = re.compile(r"(id\d{5})[-_/]([\w-]{11})[-_/]\d{5}(?!\d)")
VCTK = re.compile(r"(p\d{3}|s5)_\d{3}(_mic[12])?$")


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def trail_of(name: str | Path) -> Trail:
    """The trail of a path, or of an id that is written like one."""
    *folders, last = printable(str(name)).replace("\\", "/").split("/")[-64:]
    stem, dot, suffix = last.rpartition(".")
    return (*filter(None, folders), stem if stem and dot + suffix.lower() in AUDIO_SUFFIXES else last)


def ids_of(trails: Sequence[Trail]) -> list[str]:
    """File names, with as many folders as it takes to tell all of them apart."""
    # These corpora number their files once, so a name that repeats there is a duplicate.
    free = [trail for trail in trails if not _is_standard(trail[-1])]
    depth = _depth(free)
    return [trail[-1] if _is_standard(trail[-1]) else "/".join(trail[-depth:]) for trail in trails]


def recording_of(utterance: str, speaker: str = "") -> str:
    """The chapter or video that an id names, as in LibriSpeech, VoxCeleb or `speaker/sitting/1`; else ""."""
    *folders, last = trail_of(utterance)
    if match := LIBRISPEECH.match(last):
        return f"{match[1]}-{match[2] or match[3]}"
    if match := VOXCELEB.search("/".join((*folders, last))):
        return f"{match[1]}/{match[2]}"
    return "/".join(folders[folders.index(speaker) :]) if speaker in folders[:-1] else ""


def sentence_of(utterance: str) -> str:
    """An id without its folders, and without the microphone that VCTK adds."""
    last = utterance.rpartition("/")[2]
    return last.removesuffix(match[2] or "") if (match := VCTK.match(last)) else last


def match_keys(versions: Sequence[Mapping[str, Trail]]) -> list[dict[str, Trail]]:
    """For each version's ids, keys that are equal just where two versions hold the same utterance.

    The keys are chosen for all versions at once, because an id depends on which other files lie beside it.
    """
    groups: dict[str, list[dict[str, Trail]]] = defaultdict(lambda: [{} for _ in versions])
    for index, version in enumerate(versions):
        for name, (*folders, last) in version.items():
            either_microphone = sentence_of(last)
            groups[either_microphone][index][name] = (*folders, either_microphone)
    keys: list[dict[str, Trail]] = [{} for _ in versions]
    for group in groups.values():
        in_every_id = min(name.count("/") + 1 for version in group for name in version)
        depth = max(in_every_id, *(_depth(list(version.values())) for version in group))
        for version, found in zip(group, keys, strict=True):
            found.update({name: trail[-depth:] for name, trail in version.items()})
    return keys


def _depth(trails: Sequence[Trail]) -> int:
    depth, distinct = 1, len(set(trails))
    while len({trail[-depth:] for trail in trails}) < distinct:
        depth += 1
    return depth


def _is_standard(name: str) -> bool:
    return bool(LIBRISPEECH.match(name) or VCTK.match(name))
