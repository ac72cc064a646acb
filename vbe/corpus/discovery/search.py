"""Finds the utterances in one source, whatever its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vbe.corpus.discovery.labels import Trust
from vbe.corpus.discovery.layouts import read_layout
from vbe.corpus.discovery.locating import Listing
from vbe.corpus.discovery.manifests import is_manifest, read_kaldi, read_manifest
from vbe.corpus.discovery.sidecars import look_up, read_genders, read_speakers, read_transcripts, with_tags
from vbe.corpus.names import OFTEN_CONVERTED, VCTK, ids_of, is_audio, recording_of, trail_of
from vbe.corpus.source import Source, relative
from vbe.corpus.speech import Corpus, LeftOut, Utterance
from vbe.errors import InputError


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
        if layout:
            raise NoAudio(f"{source.name()}: its wav.scp or segments is empty; list the audio there.")
        raise NoAudio(f"{source.name()} has no WAV, FLAC, MP3, M4A or other audio; give a folder that has.")
    listed = {utterance.path for utterance in listing.utterances}
    skipped = [
        LeftOut(relative(file, source.root), f"not listed in the {layout} files")
        for file in _audio(source)
        if file not in listed
    ]
    utterances, doubles = _one_microphone(listing.utterances, source.root)
    trust, doubt = Trust.STATED, ""
    if not any(utterance.speaker for utterance in utterances):
        by_file = len({u.path for u in utterances}) == len(utterances) and layout != "Kaldi"
        guess = read_layout([trail_of(u.path if by_file else u.id) for u in utterances])
        trust, doubt = Trust.FILE_NAMES if guess.name == "flat" else Trust.LAYOUT, guess.doubt
        layout = layout or guess.name
        recordings = guess.recordings or [""] * len(utterances)
        utterances = [
            replace(u, speaker=speaker, recording=u.recording or recording_of(u.id) or recording)
            for u, speaker, recording in zip(utterances, guess.speakers, recordings, strict=True)
        ]
    utterances = [
        replace(u, recording=u.recording or recording_of(u.id), text=text if u.text is None else u.text)
        for u, text in zip(utterances, read_transcripts(source, utterances), strict=True)
    ]
    corpus = Corpus(
        source.root,
        layout or "utt2spk",
        tuple(sorted(with_tags(source, utterances), key=lambda u: (u.id, str(u.path)))),
        read_genders(source) | listing.genders,
        (*listing.missing, *skipped, *doubles),
    )
    return Found(source.name(), corpus, trust, doubt, tuple(listing.missing))


def _list(source: Source) -> tuple[str, Listing]:
    if source.path.name == "wav.scp":
        return "Kaldi", read_kaldi(source, source.root)
    if source.path != source.root and source.path.suffix.lower() in (".csv", ".tsv", ".txt", ".parquet"):
        return "manifest", read_manifest(source, source.path)
    if lists := source.few(_shallowest(source.named("wav.scp"))):
        parts = [read_kaldi(source, scp.parent) for scp in lists]
        utterances = dict.fromkeys(utterance for part in parts for utterance in part.utterances)
        return "Kaldi", Listing(list(utterances), [name for part in parts for name in part.missing])
    tables = [file for file in source.files if file.suffix.lower() in (".csv", ".tsv")]
    manifests = [table for table in _shallowest(tables) if is_manifest(source, table)]
    manifests = [table for table in manifests if table.stem.lower() == "manifest"] or manifests
    if len(manifests) > 1:
        raise InputError(
            f"{source.name()} has several manifests ({manifests[0].name}, {manifests[1].name}); "
            "give the path of one, or keep only one."
        )
    return ("manifest", read_manifest(source, manifests[0])) if manifests else ("", _audio_files(source))


def _audio_files(source: Source) -> Listing:
    files = _audio(source)
    ids = ids_of([trail_of(relative(file, source.root)) for file in files])
    utterances = [Utterance(name, "", file) for name, file in zip(ids, files, strict=True)]
    folders = {file.parent for file in source.files if file.name in ("utt2spk", "spk2utt")}
    speakers = look_up({folder: read_speakers(source, folder) for folder in sorted(folders)}, utterances)
    return Listing([replace(u, speaker=one or "") for u, one in zip(utterances, speakers, strict=True)], [])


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
