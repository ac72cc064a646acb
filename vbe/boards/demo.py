"""Both tracks on the bundled sample: two benchmarks, with the baselines scored on them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vbe.baselines.purifiers import PURIFIERS
from vbe.boards.baselines import PUBLISHED, baseline_name, enter_baselines, processed
from vbe.boards.benchmarks import list_benchmarks
from vbe.boards.freezing import freeze_privacy, freeze_purification
from vbe.errors import ModelUnavailable
from vbe.evaluate import evaluate_privacy
from vbe.progress import SILENT, Progress
from vbe.sample import SPEECH
from vbe.store.records import Run
from vbe.store.runs import Filing
from vbe.studies.purifiers import try_purifiers
from vbe.utility.whisper import Whisper

PRIVACY, PURIFICATION = "sample-privacy", "sample-purification"
PROTECTED_A_VOICE = 3


def run_demo(progress: Progress = SILENT, filing: Filing = PUBLISHED) -> list[Run]:
    """The runs of McAdams, of unchanged speech and of each purifier. Existing ones are kept."""
    try:
        Whisper()
    except ModelUnavailable:
        progress.note("Whisper is unavailable and a benchmark needs it, so these runs join no board.")
        return _without_boards(progress, filing)
    frozen = {benchmark.name for benchmark in list_benchmarks()}
    if PRIVACY not in frozen:
        freeze_privacy(PRIVACY, SPEECH, progress=progress)
    runs = enter_baselines(PRIVACY, ["mcadams", None], progress=progress, filing=filing)
    if PURIFICATION not in frozen:
        with _protected(progress) as (clean, protected):
            freeze_purification(PURIFICATION, clean, protected, enrol=SPEECH, progress=progress)
    return runs + enter_baselines(PURIFICATION, list(PURIFIERS), progress=progress, filing=filing)


def _without_boards(progress: Progress, filing: Filing) -> list[Run]:
    with processed("mcadams", SPEECH, progress) as out:
        first = evaluate_privacy(
            out, original=SPEECH, name=baseline_name("mcadams"), progress=progress, filing=filing
        )
    with _protected(progress) as (clean, protected):
        return [
            first,
            *try_purifiers(
                clean, protected, enrol=SPEECH, name="the sample", progress=progress, filing=filing
            ),
        ]


@contextmanager
def _protected(progress: Progress) -> Iterator[tuple[Path, Path]]:
    """A few utterances of each voice, clean and protected."""

    def surplus(_: str, names: list[str]) -> list[str]:
        return sorted(name for name in names if name.endswith(".opus"))[PROTECTED_A_VOICE:]

    with tempfile.TemporaryDirectory() as scratch:
        clean = Path(shutil.copytree(SPEECH, Path(scratch) / "clean", ignore=surplus))
        with processed("protect", clean, progress) as protected:
            yield clean, protected
