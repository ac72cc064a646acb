"""One input as the user gave it (a folder, an archive or a file), and what may be read from it."""

import os
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vbe.corpus.archives import is_archive, unpack
from vbe.errors import InputError
from vbe.limits import GIGABYTE, MAX_LISTS, Limits


@dataclass(frozen=True)
class Source:
    path: Path  # the folder or file to read
    boundary: Path  # all that was given; a confined source reads nothing beyond it
    label: str  # what messages call the boundary
    limits: Limits
    unpacked: bool = False  # the boundary is a temporary folder, whose neighbours are not the user's
    text_bytes: Counter[Path] = field(default_factory=Counter)  # of the lists read so far

    @cached_property
    def root(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def files(self) -> list[Path]:
        """Every file, sorted, without the hidden ones that operating systems leave."""
        if self.path != self.root:
            return [self.path]
        found: list[Path] = []
        with self.reading(self.root):
            for file in self._walk(self.root, frozenset()):
                found.append(file)
                self.admit_files(len(found), self.path)
        return sorted(found, key=str)

    def named(self, name: str) -> list[Path]:
        return [file for file in self.files if file.name == name]

    def beside(self, name: str) -> list[Path]:
        """The same, or where one file was given, its neighbour of that name."""
        return self.named(name) or list(filter(self.holds, [self.root / name]))

    def siblings(self, folder: Path) -> list[Path]:
        """The folders beside `folder`, as far as they may be read."""
        if not self.allows(folder.parent) or (self.unpacked and folder == self.boundary):
            return []
        with self.reading(folder.parent):
            return sorted(path for path in folder.parent.iterdir() if self.allows(path) and path.is_dir())

    def name(self, path: Path | None = None) -> str:
        """What a message calls `path`. It never shows a temporary folder, nor a server's."""
        path = path or self.path
        if path.is_relative_to(self.boundary):
            return printable(Path(self.label, path.relative_to(self.boundary)).as_posix())
        return printable(path.name if self.limits.confined else str(path))

    def holds(self, path: Path) -> bool:
        """Whether `path` is a file that may be read."""
        try:
            return self.allows(path) and path.is_file()
        except (OSError, ValueError):  # a list may name anything, even what cannot be a path
            return False

    def allows(self, path: Path) -> bool:
        return not self.limits.confined or Path(os.path.realpath(path)).is_relative_to(self.boundary)

    def resolve(self, stated: str, folder: Path) -> Path | None:
        """The file that a list in `folder` names. Kaldi's paths start from some folder further up."""
        stated = stated.replace("\\", "/")
        bases = [
            base
            for base in (folder, *folder.parents)
            if not self.unpacked or base.is_relative_to(self.boundary)
        ]
        for base in bases if self.limits.confined else [*bases, Path.cwd()]:
            if self.holds(path := Path(os.path.normpath(base / stated))):
                return path
        return None

    def admit(self, size: int, path: Path) -> None:
        """Refuse a list, table or set of vectors that would take `size` bytes, if that is too many."""
        if size > self.limits.table_bytes:
            raise InputError(
                f"{self.name(path)} needs more than the limit of {self.limits.table_bytes / GIGABYTE:.3g} GB "
                "in memory; give a smaller set."
            )

    def admit_files(self, count: int, path: Path) -> None:
        if count > self.limits.files:
            raise InputError(
                f"{self.name(path)} has more than the limit of {self.limits.files:,} files; give fewer."
            )

    def few(self, lists: list[Path]) -> list[Path]:
        if len(lists) > MAX_LISTS:
            raise InputError(
                f"{self.name()} has more than the limit of {MAX_LISTS} {lists[0].name} files; give fewer."
            )
        return lists

    def text(self, path: Path) -> str:
        with self.reading(path):
            if (size := path.stat().st_size) > 2**12:  # small files cannot add up to much
                self.text_bytes[path] = size
                self.admit(10 * self.text_bytes.total(), path)  # parsed, text takes about ten times its size
            return normal(path.read_text(encoding="utf-8-sig"))

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Turn a failure to read `path` into one sentence."""
        try:
            yield
        except UnicodeDecodeError as error:
            raise InputError(f"{self.name(path)} is not UTF-8 text; save it as UTF-8.") from error
        except OSError as error:
            name = self.name(Path(error.filename) if error.filename else path)
            cause = error.strerror or "it is damaged"
            raise InputError(
                f"{name} cannot be read ({cause}); check the file and who may read it."
            ) from error

    def _walk(self, folder: Path, above: frozenset[Path]) -> Iterator[Path]:
        if (real := folder.resolve()) in above:  # a link back up
            return
        for entry in list(os.scandir(folder)):
            path = folder / entry.name
            if _is_litter(entry.name):
                continue
            if entry.is_symlink() and not self.allows(path):
                raise InputError(f"{self.name(path)} is a link that leads outside; give the file itself.")
            if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, false for any broken link
                yield from self._walk(path, above | {real})
            elif entry.is_symlink() or entry.is_file():
                yield path


@contextmanager
def open_source(path: Path, limits: Limits) -> Iterator[Source]:
    """An archive is unpacked to a temporary folder, which is removed on exit."""
    given = Path(path).expanduser()
    label = given.name if limits.confined else str(given)
    path = Path(os.path.realpath(given) if limits.confined else os.path.normpath(given.absolute()))
    source = Source(path, path, label, limits)
    with source.reading(path):
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{source.name()} is not a file or a folder; check the path.")
    if not is_archive(path):
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="vbe-") as scratch:
        folder = Path(scratch).resolve()
        unpack(path, folder, source.name(), limits)
        top = [entry for entry in folder.iterdir() if not _is_litter(entry.name)]
        yield Source(
            top[0] if len(top) == 1 and top[0].is_dir() else folder, folder, label, limits, unpacked=True
        )


def relative(path: Path, root: Path) -> str:
    return printable(path.as_posix().removeprefix(root.as_posix().rstrip("/") + "/"))


def normal(text: str) -> str:
    """macOS spells an accented letter as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", text)


def printable(name: str) -> str:
    return normal(name.encode(errors="replace").decode())


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
