"""The output folder: it is new or empty, lies outside the input, and is filled only when all is written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vbe.errors import InputError

_UNFINISHED = ".vbe-unfinished-"  # hidden, so that half a corpus is never read as a whole one


def require_outside(out: Path, source: Path) -> None:
    if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(source)):
        raise InputError(f"{out} would be written into the input, {source}; give a folder outside it.")


def require_empty(out: Path) -> None:
    with _writing(out):
        if out.exists() and not (out.is_dir() and all(map(_is_unfinished, out.iterdir()))):
            raise InputError(f"{out} already exists and is never overwritten; give a new or empty folder.")


@contextmanager
def filling(out: Path) -> Iterator[Path]:
    """Yield a hidden folder whose contents move into `out` if the block succeeds."""
    require_empty(out)
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        for killed in filter(_is_unfinished, out.iterdir()):
            shutil.rmtree(killed)
        with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=out) as scratch:
            yield Path(scratch)
            require_empty(out)
            for entry in list(Path(scratch).iterdir()):
                entry.rename(out / entry.name)


def _is_unfinished(path: Path) -> bool:
    return path.name.startswith(_UNFINISHED)


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}); give another folder.") from error
