"""A Kaldi data folder."""

from pathlib import Path

from vbe.corpus.discovery.locating import Listing, locate
from vbe.corpus.discovery.pipes import decoded_file
from vbe.corpus.discovery.sidecars import read_map, read_speakers, read_texts
from vbe.corpus.discovery.spans import span_of
from vbe.corpus.source import Source
from vbe.corpus.speech import Utterance
from vbe.errors import InputError


def read_kaldi(source: Source, folder: Path) -> Listing:
    scp = folder / "wav.scp"
    files = {
        key: decoded_file(entry, key, source.name(scp))
        if entry.endswith("|")
        else (Path(entry.strip("\"'")), None)
        for key, entry in read_map(source, scp).items()
    }
    speakers = read_speakers(source, folder)
    texts = read_texts(source, folder / "text") if source.holds(folder / "text") else {}

    def entry(key: str, file: str, span: tuple[float, float] | None = None) -> Utterance:
        (path, channel), recording = files[file], file if span else ""
        return Utterance(key, speakers.get(key, ""), path, recording, texts.get(key), span, channel=channel)

    if not source.holds(segments := folder / "segments"):
        return locate(source, scp, [entry(key, key) for key in files])
    entries = []
    for key, line in read_map(source, segments, form="<utterance> <recording> <start> <end>").items():
        recording, start, end = line.split()
        if recording not in files:
            raise InputError(f"{source.name(segments)}: {recording} is not in wav.scp; add it there.")
        entries.append(entry(key, recording, span_of(start, end, key, source.name(segments))))
    return locate(source, scp, entries)
