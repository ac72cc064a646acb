"""The standard benchmark: LibriSpeech test-clean, and dev-clean to train on (Panayotov et al., 2015)."""

import os
import shutil
import tempfile
from pathlib import Path

from vbe.boards.benchmarks import Benchmark
from vbe.boards.download import NotThere, download
from vbe.boards.freezing import check_new, freeze_privacy
from vbe.corpus.reading import find_speech
from vbe.limits import DEFAULT_WER_LIMIT
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.tracks.split import by_speaker, labels_of

URL = "https://www.openslr.org/resources/12/test-clean.tar.gz"
SHA256 = "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"
TRAINING = "dev-clean.tar.gz"
TRAINING_SHA256 = "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"
UTTERANCES_A_SPEAKER = 24


def freeze_librispeech(
    name: str = "librispeech",
    *,
    url: str | None = None,
    checked: bool = True,
    wer_limit: float = DEFAULT_WER_LIMIT,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
) -> Benchmark:
    """Download the corpus (700 MB), and freeze 24 utterances a speaker.

    `url`, or else VBE_LIBRISPEECH, is a mirror's test-clean.tar.gz or its folder; dev-clean.tar.gz is looked
    for beside it. Unless `checked`, the mirror's files may differ from the published ones.
    """
    check_new(name, wer_limit)
    mirror = url or os.environ.get("VBE_LIBRISPEECH")
    url = mirror or URL
    if not url.partition("?")[0].endswith((".gz", ".tgz", ".tar", ".zip")):
        url = f"{url.rstrip('/')}/{URL.rpartition('/')[2]}"
    checked = not mirror or (checked and os.environ.get("VBE_LIBRISPEECH_UNCHECKED") != "1")
    with tempfile.TemporaryDirectory() as scratch:
        speech = _part(download(url, SHA256 if checked else None, progress), Path(scratch, "speech"))
        try:
            beside = f"{url.rpartition('/')[0]}/{TRAINING}"
            archive = download(beside, TRAINING_SHA256 if checked else None, progress)
            train = [_part(archive, Path(scratch, "train"))]
        except NotThere:
            if not mirror:
                raise
            progress.note(f"The mirror has no {TRAINING}, so the benchmark has no training part.")
            train = []
        origin = "LibriSpeech, CC BY 4.0" if checked else "from an unchecked mirror of LibriSpeech"
        return freeze_privacy(
            name,
            speech,
            train=train,
            wer_limit=wer_limit,
            origin=origin,
            settings=settings,
            progress=progress,
        )


def _part(archive: Path, folder: Path) -> Path:
    folder.mkdir()
    with find_speech(archive) as corpus:
        speakers = by_speaker(labels_of(corpus), seed=0).values()
        chosen = {label.utterance for own in speakers for label in own[:UTTERANCES_A_SPEAKER]}
        kept = [u for u in corpus.utterances if u.id in chosen]
        for utterance in kept:
            shutil.copyfile(utterance.path, folder / utterance.path.name)
        (folder / "text").write_text("".join(f"{u.id} {u.text}\n" for u in kept if u.text))
        (folder / "spk2gender").write_text("".join(f"{s} {gender}\n" for s, gender in corpus.genders.items()))
    return folder
