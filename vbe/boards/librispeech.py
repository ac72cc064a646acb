"""The standard benchmark: LibriSpeech test-clean (Panayotov et al., 2015; CC BY 4.0)."""

import shutil
import tempfile
from pathlib import Path

import pooch

from vbe.boards.benchmarks import Benchmark
from vbe.boards.freezing import check_new, freeze_privacy
from vbe.corpus.reading import find_speech
from vbe.errors import VbeError
from vbe.home import home
from vbe.limits import DEFAULT_WER_LIMIT
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.tracks.split import by_speaker, labels_of

URL = "https://www.openslr.org/resources/12/test-clean.tar.gz"
SHA256 = "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"
UTTERANCES_A_SPEAKER = 24


def freeze_librispeech(
    name: str = "librispeech",
    *,
    url: str | None = None,
    wer_limit: float = DEFAULT_WER_LIMIT,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
) -> Benchmark:
    """Download the corpus (350 MB, from `url` if you have a mirror) and freeze 24 utterances a speaker."""
    check_new(name, wer_limit)
    url = url or URL
    progress.note(f"Downloading LibriSpeech test-clean from {url}")
    with find_speech(_download(url)) as corpus, tempfile.TemporaryDirectory() as scratch:
        speakers = by_speaker(labels_of(corpus), seed=0).values()
        chosen = {label.utterance for own in speakers for label in own[:UTTERANCES_A_SPEAKER]}
        kept, folder = [u for u in corpus.utterances if u.id in chosen], Path(scratch)
        for utterance in kept:
            shutil.copy(utterance.path, folder)
        (folder / "text").write_text("".join(f"{u.id} {u.text}\n" for u in kept))
        (folder / "spk2gender").write_text("".join(f"{s} {gender}\n" for s, gender in corpus.genders.items()))
        return freeze_privacy(name, folder, wer_limit=wer_limit, settings=settings, progress=progress)


def _download(url: str) -> Path:
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, SHA256, "test-clean.tar.gz", home() / "downloads"))
    except OSError as error:
        raise VbeError(
            f"{url} could not be downloaded: check the network, or name a mirror with --url."
        ) from error
    except ValueError as error:
        raise VbeError(f"{url} is not LibriSpeech test-clean, as its hash differs: try a mirror.") from error
