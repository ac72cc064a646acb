"""Finds the utterances in one source, whatever its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vbe.corpus.discovery.choosing import MEANT, passed_over, read_listed, read_manifests
from vbe.corpus.discovery.kaldi import read_kaldi
from vbe.corpus.discovery.labels import Trust
from vbe.corpus.discovery.layouts import Layout, read_layout
from vbe.corpus.discovery.locating import Listing
from vbe.corpus.discovery.sidecars import look_up, read_genders, read_speakers, with_tags
from vbe.corpus.discovery.transcripts import with_transcripts
from vbe.corpus.names import OFTEN_CONVERTED, VCTK, ids_of, is_audio, person_of, recording_of, trail_of
from vbe.corpus.source import Source, relative
from vbe.corpus.speech import Corpus, LeftOut, Utterance
from vbe.corpus.tabular.rows import is_table
from vbe.errors import InputError

SPEECH = "audio, a folder or a zip or tar of it, a Kaldi folder, or a manifest"


class NoAudio(InputError):
    """A source holds no audio, or its lists lead to none."""


@dataclass(frozen=True)
class Found:
    """Unchecked speech, in which an id may repeat and a speaker may be ""."""

    name: str
    corpus: Corpus
    trust: Trust  # of its speakers
    doubt: str = ""  # why it has none
    unusable: tuple[LeftOut, ...] = ()  # those of the corpus's left-out files that should have been speech


def find(source: Source) -> Found:
    layout, listing = _list(source)
    if not listing.utterances:
        if listing.missing:
            first = listing.missing[0]
            raise NoAudio(
                f"{source.name()} has no audio to read ({first.name}: {first.reason}); correct that."
            )
        if layout == "Kaldi":
            raise NoAudio(f"{source.name()}: its wav.scp or segments is empty; list the audio there.")
        cause = f"{source.name()} has no WAV, FLAC, MP3, M4A or other audio; give a folder that has."
        raise NoAudio(" ".join([cause, *listing.notes]))
    listed = {utterance.path for utterance in listing.utterances}
    skipped = [
        LeftOut(relative(file, source.root), f"not listed in the {layout} files")
        for file in _audio(source)
        if file not in listed
    ]
    utterances, doubles = _one_microphone(listing.utterances, source.root)
    utterances, notes = _with_speakers(source, utterances)
    utterances = _with_recordings(utterances, source.root)
    trust, doubt = Trust.STATED, ""
    if not any(utterance.speaker for utterance in utterances):
        guess = _guess(utterances, listing.classes, by_id=layout == "Kaldi")
        trust, doubt = Trust.FILE_NAMES if guess.name == "flat" else Trust.LAYOUT, guess.doubt
        layout = layout or guess.name
        recordings = guess.recordings or [""] * len(utterances)
        utterances = [
            replace(u, speaker=speaker, recording=u.recording or recording)
            for u, speaker, recording in zip(utterances, guess.speakers, recordings, strict=True)
        ]
    utterances, unread = with_transcripts(source, with_tags(source, utterances))
    notes += passed_over(source, dict.fromkeys(unread, "no utterance's transcript could be read there"))
    corpus = Corpus(
        source.root,
        layout or "utt2spk",
        tuple(sorted(utterances, key=lambda u: (u.id, str(u.path)))),
        _genders(read_genders(source) | listing.genders, listing.utterances),
        (*listing.missing, *skipped, *doubles),
        (*listing.notes, *notes),
    )
    return Found(source.name(), corpus, trust, doubt, tuple(listing.missing))


def _list(source: Source) -> tuple[str, Listing]:
    if source.path.name == "wav.scp":
        return "Kaldi", read_kaldi(source, source.root)
    if source.path != source.root and not is_audio(source.path):
        return "manifest", read_listed(source, source.path)
    if lists := source.few(_shallowest(source.named("wav.scp"))):
        parts = [read_kaldi(source, scp.parent) for scp in lists]
        utterances = dict.fromkeys(utterance for part in parts for utterance in part.utterances)
        unused = {
            file: "wav.scp is read" for file in source.files if is_table(file) and MEANT.search(file.name)
        }
        notes = [*(note for part in parts for note in part.notes), *passed_over(source, unused)]
        return "Kaldi", Listing(
            list(utterances), [one for part in parts for one in part.missing], notes=notes
        )
    listing, notes = read_manifests(source)
    if listing:
        return "manifest", replace(listing, notes=listing.notes + notes)
    files = _audio(source)
    ids = ids_of([trail_of(relative(file, source.root)) for file in files])
    return "", Listing([Utterance(k, "", file) for k, file in zip(ids, files, strict=True)], [], notes=notes)


def _with_recordings(utterances: Sequence[Utterance], root: Path) -> list[Utterance]:
    """lhotse calls each file a recording. Where none is cut up, that says nothing of the sitting."""
    uncut = len({u.path for u in utterances}) == len(utterances)

    def recording(u: Utterance) -> str:
        stated = "" if uncut and u.recording in (u.id, u.path.stem) else u.recording
        place = relative(u.path, root) if u.path.is_relative_to(root) else "/".join(u.path.parts[-3:])
        return recording_of(stated) or stated or recording_of(u.id) or recording_of(place, u.speaker)

    return [replace(u, recording=recording(u)) for u in utterances]


def _with_speakers(source: Source, utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[str]]:
    """As their list gives them, or else an `utt2spk`. Also a note if those were chapters."""
    lists = [] if all(u.speaker for u in utterances) else [*source.named("utt2spk"), *source.named("spk2utt")]
    listed = look_up({file.parent: read_speakers(source, file.parent) for file in lists}, utterances)
    stated = [u.speaker or speaker or "" for u, speaker in zip(utterances, listed, strict=True)]
    found = [
        replace(u, speaker=person_of(speaker, u.id, u.path.name)) if speaker else u
        for u, speaker in zip(utterances, stated, strict=True)
    ]
    chapters = ((old, u.speaker) for old, u in zip(stated, found, strict=True) if old != u.speaker)
    note = "The listed speakers are LibriSpeech's chapters, so {} is read as the speaker {}."
    return found, [note.format(*first)] if (first := next(chapters, None)) else []


def _guess(utterances: Sequence[Utterance], classes: frozenset[str], *, by_id: bool) -> Layout:
    by_file = len({u.path for u in utterances}) == len(utterances) and not by_id
    guess = read_layout([trail_of(u.path if by_file else u.id) for u in utterances])
    if classes and classes.issuperset(guess.speakers):
        return Layout(guess.name, [""] * len(utterances), doubt="the manifest has labels, but no speakers")
    return guess


def _genders(stated: dict[str, str], utterances: Sequence[Utterance]) -> dict[str, str]:
    people = {u.speaker: person_of(u.speaker, u.id, u.path.name) for u in utterances}
    return {people.get(speaker, speaker): gender for speaker, gender in stated.items()}


def _audio(source: Source) -> list[Path]:
    files = [file for file in source.files if is_audio(file)]
    converted = {file.with_suffix("") for file in files if file.suffix.lower() not in OFTEN_CONVERTED}
    return [f for f in files if f.suffix.lower() not in OFTEN_CONVERTED or f.with_suffix("") not in converted]


def _one_microphone(utterances: Sequence[Utterance], root: Path) -> tuple[list[Utterance], list[LeftOut]]:
    """VCTK has most sentences twice. One as a reference and its twin as an input would be a giveaway."""
    ids = {utterance.id for utterance in utterances}
    twins = {name for name in ids if VCTK.match(name) and name.endswith("_mic2") and f"{name[:-1]}1" in ids}
    reason = "the second microphone's copy of an utterance"
    return (
        [utterance for utterance in utterances if utterance.id not in twins],
        [
            LeftOut(relative(utterance.path, root), reason)
            for utterance in utterances
            if utterance.id in twins
        ],
    )


def _shallowest(files: Sequence[Path]) -> list[Path]:
    depth = min((len(file.parts) for file in files), default=0)
    return [file for file in files if len(file.parts) == depth]
