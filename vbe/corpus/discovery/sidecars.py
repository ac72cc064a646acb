"""Kaldi's keyed lists, and the speakers, genders and other labels that corpora keep beside their audio."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vbe.corpus.source import Source, relative
from vbe.corpus.speech import TAGS, Utterance
from vbe.corpus.text import normal
from vbe.errors import InputError

GENDERS = {"f": "f", "female": "f", "female_feminine": "f", "m": "m", "male": "m", "male_masculine": "m"}

_SPEAKER_TABLES = {
    "SPEAKERS.TXT": re.compile(r"^(\d+) *\| *([FM]) *\|", re.MULTILINE),  # LibriSpeech
    "speaker-info.txt": re.compile(r"^(\S+)[ \t]+\d+[ \t]+([FM])\b", re.MULTILINE),  # VCTK
}


def read_map(source: Source, path: Path, *, form: str | None = None) -> dict[str, str]:
    """Each line's first word and the rest of it. With `form`, a line has just the fields shown there."""
    entries: dict[str, str] = {}
    for number, line in enumerate(source.lines(path), 1):
        if not (fields := line.split(maxsplit=1)):
            continue
        if form and len(line.split()) != form.count("<"):
            raise InputError(f"{source.name(path)}, line {number}: {line[:80]!r} should read '{form}'.")
        key, value = fields[0], "".join(fields[1:]).strip()
        if entries.setdefault(key, value) != value:
            raise InputError(f"{source.name(path)}, line {number}: {key} is listed twice; keep one line.")
    return entries


def read_speakers(source: Source, folder: Path) -> dict[str, str]:
    """Utterance to speaker, from the folder's utt2spk or spk2utt. Empty if it has neither."""
    if source.holds(folder / "utt2spk"):
        return read_map(source, folder / "utt2spk", form="<utterance> <speaker>")
    speakers: dict[str, str] = {}
    if source.holds(path := folder / "spk2utt"):
        for speaker, utterances in read_map(source, path).items():
            merge(speakers, dict.fromkeys(utterances.split(), speaker), source.name(path), "speaker")
    return speakers


def read_genders(source: Source) -> dict[str, str]:
    genders: dict[str, str] = {}
    for name, row in _SPEAKER_TABLES.items():
        # These lie one level above the audio, which is often the folder that people give.
        for path in filter(source.holds, [source.root.parent / name, *source.named(name)]):
            for speaker, gender in row.findall(source.text(path)):
                genders[speaker] = gender.lower()
                if name == "speaker-info.txt" and speaker.isdigit():  # VCTK 0.80 lists p225 as 225
                    genders[f"p{speaker}"] = gender.lower()
    for path in source.beside("utt2gender"):
        speakers = read_speakers(source, path.parent)
        genders |= known_genders((speakers[k], v) for k, v in read_map(source, path).items() if k in speakers)
    for path in source.beside("spk2gender"):
        genders |= known_genders(read_map(source, path, form="<speaker> <f|m>").items())
    return genders


def known_genders(stated: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {speaker: GENDERS[word.lower()] for speaker, word in stated if word.lower() in GENDERS}


def read_texts(source: Source, path: Path) -> dict[str, str]:
    texts = read_map(source, path)
    return {} if set(texts.values()) == {"None"} else texts  # as lhotse writes speech without transcripts


def with_tags(source: Source, utterances: Sequence[Utterance]) -> list[Utterance]:
    """With the emotions and languages of Kaldi's lists, where a manifest gave none."""
    emotions, languages = (
        look_up({path.parent: read_map(source, path) for path in source.beside(name)}, utterances)
        for name in TAGS.values()
    )
    return [
        replace(
            u,
            emotion=u.emotion or (emotion and emotion.lower()),
            language=u.language or (language and language.lower()),
        )
        if emotion or language
        else u
        for u, emotion, language in zip(utterances, emotions, languages, strict=True)
    ]


def look_up(lists: Mapping[Path, Mapping[str, str]], utterances: Sequence[Utterance]) -> list[str | None]:
    """Each utterance's entry in the nearest list above its audio. `lists` is keyed by folder."""
    if not lists:
        return [None] * len(utterances)
    # A list that lies above none of the audio, as in a Kaldi folder beside it, is matched by id alone.
    above = {folder for parent in {u.path.parent for u in utterances} for folder in (parent, *parent.parents)}
    apart = {key: value for folder in lists if folder not in above for key, value in lists[folder].items()}

    def entry(utterance: Utterance) -> str | None:
        path = utterance.path
        for folder in path.parents:
            if folder in lists:
                name = relative(path, folder)
                for key in (
                    utterance.id,
                    name,
                    name.removesuffix(path.suffix),
                    *map(normal, (path.stem, path.name)),
                ):
                    if key in lists[folder]:
                        return lists[folder][key]
        return apart.get(utterance.id)

    return [entry(utterance) for utterance in utterances]


def merge(into: dict[str, str], entries: Mapping[str, str], name: str, what: str) -> None:
    for key, value in entries.items():
        if into.setdefault(key, value) != value:
            raise InputError(f"{name}: the {what} of {key} is both {into[key]} and {value}; correct one.")
