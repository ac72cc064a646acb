"""Utterance ids from file names.

A trail is a file's folders and its name without the extension. Where file names repeat, as with `001.wav`
under each speaker, more of the trail tells them apart.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from vbe.corpus.text import printable
from vbe.errors import InputError

Trail = tuple[str, ...]

# People keep these beside the WAV files that they made from them.
OFTEN_CONVERTED = {".m4a", ".aac", ".wma", ".webm", ".mp4", ".amr", ".3gp", ".mka", ".caf", ".au", ".wv"}
AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".sph", *OFTEN_CONVERTED}
LIBRISPEECH = re.compile(r"(\d+)(?:-(\d+)-0\d{3}|_(\d+)_0\d{5})(?!\d)")  # also LibriTTS and MLS
VOXCELEB = re.compile(r"(id\d{5})[-_/]([\w-]{11})[-_/]\d{5}(?!\d)")
AUDIO_FOLDER = re.compile(r"(wav|audio|flac|clip|mp3|speech|recording)\w*", re.IGNORECASE)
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
    free = [trail for trail in trails if not is_standard(trail[-1])]
    depth = depth_of(free)
    return [trail[-1] if is_standard(trail[-1]) else "/".join(trail[-depth:]) for trail in trails]


def recording_of(utterance: str, speaker: str = "") -> str:
    """The chapter or video that an id names, as in LibriSpeech, VoxCeleb or `speaker/sitting/1`; else ""."""
    *folders, last = trail_of(utterance)
    if match := LIBRISPEECH.match(last):
        return f"{match[1]}-{match[2] or match[3]}"
    if match := VOXCELEB.search("/".join((*folders, last))):
        return f"{match[1]}/{match[2]}"
    return "/".join(folders[folders.index(speaker) :]) if speaker in folders[:-1] else ""


def person_of(speaker: str, *names: str) -> str:
    """Kaldi's and SpeechBrain's recipes take each LibriSpeech chapter, such as 61-70970, for a speaker."""
    chapter = re.fullmatch(r"(\d+)[-_](\d{3,})", speaker)
    named = chapter and any(recording_of(name) == f"{chapter[1]}-{chapter[2]}" for name in names)
    return chapter[1] if chapter and named else speaker


def loosely(name: str) -> str:
    """Equal for names that differ as slips of typing do."""
    return unicodedata.normalize("NFKC", name).casefold().strip(" .,;\"'")


def require_one_spelling(names: Iterable[str], origin: str) -> None:
    """Taken for two people, Ann and ann would each be the other's best impostor."""
    first: dict[str, str] = {}
    for name in sorted(set(names)):
        if (other := first.setdefault(loosely(name), name)) != name:
            raise InputError(
                f"{origin} has both {other!r} and {name!r}; spell them alike, or if they are not the same, "
                "less alike."
            )


def sentence_of(utterance: str) -> str:
    """An id without its folders, and without the microphone that VCTK adds."""
    last = utterance.rpartition("/")[2]
    return last.removesuffix(match[2] or "") if (match := VCTK.match(last)) else last


def depth_of(trails: Sequence[Trail]) -> int:
    """How much of these trails it takes to tell them apart."""
    depth, distinct = 1, len(set(trails))
    while len({trail[-depth:] for trail in trails}) < distinct:
        depth += 1
    return depth


def is_standard(name: str) -> bool:
    return bool(LIBRISPEECH.match(name) or VCTK.match(name))
