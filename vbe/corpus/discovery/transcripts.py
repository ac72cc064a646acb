"""The transcripts that corpora keep apart from a manifest: in lists, or in a file for each utterance."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vbe.corpus.discovery.sidecars import look_up, read_texts
from vbe.corpus.names import AUDIO_FOLDER, Trail, is_standard, sentence_of, trail_of
from vbe.corpus.source import Source
from vbe.corpus.speech import Utterance
from vbe.errors import InputError

_FOLDER = re.compile(r"te?xts?|transcri\w*|labs?|prompts?|sentences?", re.IGNORECASE)
_OWN = (".normalized.txt", ".txt", ".lab", ".original.txt", ".wrd", ".trn")  # best first
_OTHER = (".json", ".textgrid", ".srt", ".vtt", ".stm", ".ctm", ".xml", ".doc", ".docx", ".rtf", ".eaf")
_SUGGESTIVE = re.compile(r"trans(cri|\.)|^text\b|prompt|txt\.done", re.IGNORECASE)
_TIMED = re.compile(r"(\d+(?:\.\d+)?)\s+(\d+(?:\.\d+)?)\s+(.*[^\W\d_].*)")

Place = tuple[Path | None, Trail]  # the folder that holds a folder of texts, and the way on from that


def with_transcripts(source: Source, utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[Path]]:
    """The utterances with their text, and files that may hold the text which some still lack."""
    if all(u.text is not None for u in utterances):
        return list(utterances), []
    files, stems = _files(source, utterances), {_stem(u.path) for u in utterances}
    lists: dict[Path, dict[str, str]] = {}
    for path in files:
        if path.name == "text" or path.name.endswith(".trans.txt"):
            lists.setdefault(path.parent, {}).update(read_texts(source, path))
        elif _FOLDER.fullmatch(path.name.removesuffix(".txt")) and _SUGGESTIVE.search(path.name):
            with suppress(InputError):  # it may be prose, and is then named below
                lists[path.parent] = read_texts(source, path) | lists.get(path.parent, {})
    own = {
        place: file
        for suffix in reversed(_OWN)
        for file in files
        if file.name.lower().endswith(suffix)
        for place in _offered(file, _stem(Path(file.name[: -len(suffix)] + ".txt")), stems)
    }
    found = []
    for u, text in zip(utterances, look_up(lists, utterances), strict=True):
        if u.text is None and text is None and own and not u.span:
            file = next((own[place] for place in _wanted(u.path) if place in own), None)
            text = _words(source.lines(file), u.path.stem) if file else None
        found.append(u if u.text is not None or text is None else replace(u, text=text))
    lacking, none = {_stem(u.path) for u in found if u.text is None}, all(u.text is None for u in found)
    return found, [
        file
        for file in files
        if (file.name.lower().endswith(_OWN + _OTHER) and _stem(file) in lacking)
        or (none and (_SUGGESTIVE.search(file.name) or _FOLDER.fullmatch(file.parent.name)))
        if file.suffix.lower() in (*_OWN, *_OTHER, "", ".data")
    ]


def _files(source: Source, utterances: Sequence[Utterance]) -> list[Path]:
    """Those that were given, and those in a `text` folder beside an `audio` folder that was."""
    files, tops = list(source.files), [source.root, source.root.parent]
    if source.path != source.root:
        folders = {u.path.parent for u in utterances if u.path.is_relative_to(source.root)}
        files += [file for folder in sorted(folders) for file in source.files_in(folder)]
        tops = [source.root / "audio"]
    numbered_once = all(is_standard(u.path.stem) for u in utterances)  # so no other corpus's text can fit
    for top in tops:
        if numbered_once or AUDIO_FOLDER.fullmatch(top.name):
            with suppress(InputError):  # a neighbour that cannot be read was not asked for
                folders = {one for one in source.siblings(top) if _FOLDER.fullmatch(one.name)} - {top}
                files += [file for one in sorted(folders) for file in replace(source, path=one).files]
    return files


def _stem(path: Path) -> str:
    """x for both x.wav and x.wav.txt."""
    return sentence_of(trail_of(path.stem)[-1].casefold())


def _offered(file: Path, stem: str, stems: set[str]) -> Iterator[Place]:
    if stem in stems:
        yield None, (str(file.parent), stem)
        if folder := next((one for one in file.parents if _FOLDER.fullmatch(one.name)), None):
            yield folder.parent, (*file.parent.relative_to(folder).parts, stem)


def _wanted(audio: Path) -> Iterator[Place]:
    """Beside the audio first, and then under the nearest folder of texts."""
    stem = _stem(audio)
    yield None, (str(audio.parent), stem)
    for folder in audio.parents:
        below = audio.parent.relative_to(folder).parts
        yield from ((folder, (*below[start:], stem)) for start in range(len(below) + 1))


def _words(lines: Sequence[str], key: str) -> str:
    """Without the times that begin each line in TIMIT, HTK and Audacity, or an id that begins the file."""
    lines = [line.strip() for line in lines if line.strip()]
    timed = [match for line in lines if (match := _TIMED.fullmatch(line))]
    if timed and len(timed) == len(lines) and all(float(one[1]) <= float(one[2]) for one in timed):
        # Spoken numbers, as in "1914 1918 were the years", lie closer together than counts of samples.
        start, end = timed[0][1], timed[-1][2]
        if float(end) - float(start) >= 2000 or ("." in start and "." in end):
            lines = [one[3] for one in timed]
    words = " ".join(lines).split()
    return " ".join(words[1:] if words[1:] and words[0] == key and re.search(r"\d\D|\D\d", key) else words)
