"""The way in for speech: find it, pair its versions and check it, before any model loads."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from vbe.corpus.check import check
from vbe.corpus.discovery.search import SPEECH, Found, find
from vbe.corpus.pairing import keep_shared, pair, speaker_labels
from vbe.corpus.source import open_source
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits
from vbe.progress import SILENT, Progress


@contextmanager
def open_speech(
    sources: Mapping[str, Path],
    *,
    speakers: str | None = None,
    known: Mapping[str, str] | None = None,
    limits: Limits = DESKTOP,
    progress: Progress = SILENT,
) -> Iterator[dict[str, Corpus]]:
    """Versions of the same speech, checked, with the same ids in the same order.

    `speakers` is a regular expression whose one group finds the speaker in a file's relative path. `known`
    gives speakers by utterance id, and overrides all else. Audio from an archive is gone after the block.
    """
    with ExitStack() as stack:
        opened = {
            name: stack.enter_context(open_source(path, limits, SPEECH)) for name, path in sources.items()
        }
        versions = {name: find(source) for name, source in opened.items()}
        yield prepare(versions, speakers, known or {}, limits, progress)


@contextmanager
def find_speech(path: Path, *, speakers: str | None = None, limits: Limits = DESKTOP) -> Iterator[Corpus]:
    """The utterances at `path`, unchecked. A speaker that is not known is ""."""
    with open_source(path, limits, SPEECH) as source:
        found = find(source)
        labels = speaker_labels([found], speakers, {})
        utterances = tuple(replace(u, speaker=labels.get(u.id, "")) for u in found.corpus.utterances)
        yield replace(found.corpus, utterances=utterances)


def prepare(
    versions: Mapping[str, Found],
    speakers: str | None,
    known: Mapping[str, str],
    limits: Limits,
    progress: Progress,
) -> dict[str, Corpus]:
    corpora = pair(versions, speakers, known)
    for name, paired in corpora.items():
        corpora[name] = checked = check(paired, name, limits, progress)
        unusable = [*versions[name].unusable, *checked.left_out[len(paired.left_out) :]]
        # Files without a partner are not checked, and count as usable.
        total = len(versions[name].unusable) + len(versions[name].corpus.utterances)
        faulty = len(unusable) - len(versions[name].unusable)
        if len(unusable) * 2 > total or len(checked.utterances) < faulty:
            raise InputError(
                f"{versions[name].name}: {len(unusable)} of its {total} files cannot be used "
                f"({unusable[-1].name}: {unusable[-1].reason}); repair or remove them."
            )
    corpora = keep_shared(corpora, "no usable partner in")
    if not any(corpus.utterances for corpus in corpora.values()):
        names = " and ".join(found.name for found in versions.values())
        raise InputError(f"No utterance has usable audio in all of {names}; repair their files.")
    for name, corpus in corpora.items():
        progress.note(f"{name}: {corpus.describe()} ({corpus.layout} layout)")
        for note in corpus.notes:
            progress.note(note)
    return corpora
