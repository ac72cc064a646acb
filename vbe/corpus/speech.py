"""A corpus: who said what, and where its audio lies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    path: Path
    recording: str = ""  # the chapter or sitting it was cut from, where the layout tells
    text: str | None = None
    span: tuple[float, float] | None = None  # start and end in seconds, when it is part of a longer file
    seconds: float = 0.0  # set by the audio check
    digest: str = ""  # of the decoded samples; set by the audio check
    modified: int | None = field(default=None, compare=False)  # the file's time when it was checked
    emotion: str | None = None  # in lower case, as a list or a manifest gives it
    language: str | None = None  # likewise
    channel: int | None = None  # counted from 0, where a list picks one


TAGS = {"emotion": "utt2emo", "language": "utt2lang"}  # these fields, and the Kaldi lists that give them


@dataclass(frozen=True)
class LeftOut:
    """A file or utterance that is not scored."""

    name: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    root: Path
    layout: str
    utterances: tuple[Utterance, ...]  # sorted by id
    genders: Mapping[str, str] = field(default_factory=dict)  # speaker -> "f" or "m", where known
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()  # how the files were read, where the user might expect otherwise

    @property
    def speakers(self) -> list[str]:
        return sorted({utterance.speaker for utterance in self.utterances})

    @property
    def seconds(self) -> float:
        return sum(utterance.seconds for utterance in self.utterances)

    def describe(self) -> str:
        length = f"{self.seconds / 60:.0f} min" if self.seconds >= 120 else f"{self.seconds:.0f} s"
        return f"{len(self.speakers)} speakers, {len(self.utterances)} utterances, {length}"
