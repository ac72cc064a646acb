"""Speech at the places that the user named."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vbe.corpus.reading import open_speech
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.limits import Limits
from vbe.progress import Progress

Location = str | Path


def path_of(source: Location) -> Path:
    if not str(source):
        raise InputError("A path is empty: name a folder or a file.")
    return Path(source).expanduser()


@contextmanager
def opened(
    sources: Mapping[str, Location | None],
    speakers: str | None,
    limits: Limits,
    progress: Progress,
    known: Mapping[str, str] | None = None,
) -> Iterator[dict[str, Corpus]]:
    """Those versions of the speech that were given, checked and paired."""
    given = {version: path_of(source) for version, source in sources.items() if source is not None}
    if not given:
        yield {}
        return
    with open_speech(given, speakers=speakers, known=known, limits=limits, progress=progress) as found:
        yield found


@contextmanager
def open_training(
    train: Location | Sequence[Location], speakers: str | None, limits: Limits, progress: Progress
) -> Iterator[Corpus | None]:
    """One or several folders of training speech as one corpus."""
    with ExitStack() as stack:
        parts = [
            stack.enter_context(opened({"training": source}, speakers, limits, progress))["training"]
            for source in ([train] if isinstance(train, str | Path) else train)
        ]
        distinct = {u.digest: u for part in parts for u in part.utterances}
        utterances = tuple(sorted(distinct.values(), key=lambda u: (u.id, u.digest)))
        left_out = tuple(item for part in parts for item in part.left_out)
        notes = tuple(note for part in parts for note in part.notes)
        genders = {speaker: gender for part in parts for speaker, gender in part.genders.items()}
        yield Corpus(parts[0].root, parts[0].layout, utterances, genders, left_out, notes) if parts else None
