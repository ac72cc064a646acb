"""Where a baseline's files go, and the lists that make them read back as the same utterances."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from vbe.corpus.reading import find_speech
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError


def relative_paths(corpus: Corpus) -> list[Path]:
    """The input's own folders and names, unless it has segments or lists audio that lies elsewhere."""
    mirrored = [
        u.path.relative_to(corpus.root).with_suffix(_suffix(u))
        for u in corpus.utterances
        if u.span is None and u.path.is_relative_to(corpus.root)
    ]
    if len({str(path).casefold() for path in mirrored if ".." not in path.parts}) == len(corpus.utterances):
        return mirrored
    return [Path("wav", _file_name(u.id) + _suffix(u)) for u in corpus.utterances]


def write_lists(corpus: Corpus) -> None:
    """The lists of the corpus's own layout, or a manifest where those cannot say everything.

    They have no place for a segment's recording or an id with a space in it, for example.
    """
    if corpus.layout != "manifest":
        lists = {path: entries for path, entries in _own_lists(corpus).items() if entries}
        for path, entries in lists.items():
            path.write_text("".join(f"{key} {value}\n" for key, value in entries.items()), encoding="utf-8")
        if _reads_back(corpus):
            return
        for path in lists:
            path.unlink()
    _write_manifest(corpus)


def _own_lists(corpus: Corpus) -> Mapping[Path, Mapping[str, str]]:
    root, utterances = corpus.root, corpus.utterances
    lists: dict[Path, dict[str, str]] = defaultdict(dict)
    lists[root / "spk2gender"] = _genders(corpus)
    for u in utterances:
        if u.text is not None:
            by_chapter = corpus.layout == "LibriSpeech" and re.fullmatch(r"\d+-\d+", u.recording)
            path = u.path.with_name(f"{u.recording}.trans.txt") if by_chapter else root / "text"
            lists[path][u.id] = u.text
    if corpus.layout in ("Kaldi", "utt2spk"):
        lists[root / "utt2spk"] = {u.id: u.speaker for u in utterances if u.speaker}
    if corpus.layout == "Kaldi":
        lists[root / "wav.scp"] = {u.id: u.path.relative_to(root).as_posix() for u in utterances}
        spoken = defaultdict(list)
        for utterance, speaker in lists[root / "utt2spk"].items():
            spoken[speaker].append(utterance)
        lists[root / "spk2utt"] = {speaker: " ".join(spoken[speaker]) for speaker in sorted(spoken)}
    return lists


def _reads_back(corpus: Corpus) -> bool:
    def facts(found: Corpus) -> object:
        return _genders(found), [(u.id, u.path, u.speaker, u.recording, u.text) for u in found.utterances]

    try:
        with find_speech(corpus.root) as found:
            return facts(found) == facts(corpus)
    except InputError:
        return False


def _write_manifest(corpus: Corpus) -> None:
    with (corpus.root / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["utterance", "path", "speaker", "gender", "recording", "text"])
        for u in corpus.utterances:
            path = u.path.relative_to(corpus.root).as_posix()
            table.writerow([u.id, path, u.speaker, corpus.genders.get(u.speaker), u.recording, u.text])


def _genders(corpus: Corpus) -> dict[str, str]:
    return {speaker: corpus.genders[speaker] for speaker in corpus.speakers if speaker in corpus.genders}


def _suffix(utterance: Utterance) -> str:
    return ".wav" if utterance.path.suffix.lower() == ".wav" else ".flac"


def _file_name(utterance: str) -> str:
    """An id may be anything, even `../x`. Escaped, it names one visible file."""
    return re.sub(r'^\.|[\x00-\x20%/\\:*?"<>|]', lambda match: f"%{ord(match[0]):02X}", utterance)
