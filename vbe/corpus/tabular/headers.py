"""Finds a table's header row, and gives its columns their standard names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vbe.errors import InputError

TITLE_ROWS = 50  # that may stand above the header

# Each standard name, then what else it is called, best first.
_NAMES = {
    "utterance": "utteranceid utt uttid id key",
    "speaker": "speakerid spk spkid clientid speakername spkr talker reader participant participantid actor",
    "path": "file filename filepath audio audiopath audiofile audiofilepath audiofilename wav wavpath "
    "wavfile wavfilename",
    "text": "transcript transcription sentence wrd words normalizedtext textnormalized rawtext txt",
    "gender": "sex",
    "emotion": "emo",
    "language": "lang locale",
    "recording": "recordingid session sessionid chapter chapterid",
    "reference": "referenceid ref referencespeaker enrol enroll enrolment enrollment",
    "start": "starttime begin begintime onset offset",
    "end": "endtime offset",
    "score": "similarity",
    "embedding": "vector emb xvector dvector",
    "label": "target istarget",
}
_TRIED = {"test", "testid", "probe"}  # the utterance, but only beside a reference
_SPELLINGS = {name: (name, *others.split()) for name, others in _NAMES.items()}


class MissingColumns(InputError):
    """No row names the columns that are needed."""


@dataclass(frozen=True)
class Table:
    cells: Sequence[str]  # of the header, as they were written
    rows: Iterator[Sequence[Any]]

    @property
    def names(self) -> list[str]:
        return standard(self.cells)


def standard(cells: Iterable[str]) -> list[str]:
    """Case, spaces and punctuation do not matter. Nor do a plural or a unit, if no column does without."""
    names = [re.sub(r"[\s_\-#\":*]", "", cell).lower() for cell in cells]
    if _TRIED & set(names) and set(_SPELLINGS["reference"]) & set(names):
        names = ["uttid" if name in _TRIED else name for name in names]
    bare = [re.sub(r"s$|[(\[]\D*[)\]]$", "", name) for name in names]
    taken: dict[int, str] = {}
    for name, spellings in _SPELLINGS.items():
        for spelling, written in ((one, written) for written in (names, bare) for one in spellings):
            if spelling in written and written.index(spelling) not in taken:
                taken |= {place: name for place, one in enumerate(written) if one == spelling}
                break
    return [taken.get(place, name) for place, name in enumerate(names)]


def is_standard(name: str) -> bool:
    return name in _NAMES


def lacking(cells: Sequence[str], needs: Sequence[str]) -> list[str]:
    """Each of `needs` is a column that must exist, or several as "this|that"."""
    names = set(standard(cells))
    return [need for need in needs if not set(need.split("|")) & names]


def find_header(candidates: Sequence[Sequence[str]], needs: Sequence[str], table: str) -> int:
    """The place of the first row that names the needed columns."""
    closest = list(needs)
    for place, cells in enumerate(candidates):
        if not (lacks := lacking(cells, needs)):
            return place
        closest = min(closest, lacks, key=len)
    first, wanted = (names.replace("|", " or ") for names in (closest[0], ", ".join(needs)))
    raise MissingColumns(f"{table} has no column named {first}; it needs a header row with: {wanted}.")
