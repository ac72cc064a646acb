"""One input as the user gave it (a folder, an archive or a file), and what may be read from it."""

import gzip
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vbe.corpus.archives import is_archive, unpack
from vbe.corpus.text import NotText, decode, printable
from vbe.errors import InputError
from vbe.limits import GIGABYTE, MAX_LISTS, Limits


@dataclass(frozen=True)
class Source:
    path: Path  # the folder or file to read
    boundary: Path  # all that was given; a confined source reads nothing beyond it
    label: str  # what messages call the boundary
    limits: Limits
    takes: str  # the forms that are read, for a message about a file of another kind
    cleanup: ExitStack  # ends when the source is closed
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

    @cached_property
    def scratch(self) -> Path:
        """A temporary folder for what has to be taken out of a file."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vbe-"))).resolve()

    def named(self, name: str) -> list[Path]:
        return [file for file in self.files if file.name == name]

    def beside(self, name: str) -> list[Path]:
        """The same, or where one file was given, its neighbour of that name."""
        return self.named(name) or list(filter(self.holds, [self.root / name]))

    def siblings(self, folder: Path) -> list[Path]:
        """The folders beside `folder`, as far as they may be read."""
        if not self.allows(folder.parent) or (self.unpacked and self.boundary.is_relative_to(folder)):
            return []
        with self.reading(folder.parent):
            return sorted(path for path in folder.parent.iterdir() if self.allows(path) and path.is_dir())

    def files_in(self, folder: Path) -> list[Path]:
        """Those directly in a folder, which may lie outside what was given unless that is confined."""
        with self.reading(folder):
            entries = sorted(folder.iterdir()) if self.allows(folder) else []
        return [path for path in entries if not _is_litter(path.name) and self.holds(path)]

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
        except OSError, ValueError:  # a list may name anything, even what cannot be a path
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

    def text(self, path: Path, *, streamed: bool = False) -> str:
        """Parsed, text takes about ten times its size. Far less is kept of a table that is `streamed`."""
        with self.reading(path), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = bytearray()
            while chunk := file.read(2**24):
                data += chunk
                self.admit(3 * len(data), path)
            if len(data) > 2**12 and not streamed:  # small files cannot add up to much
                self.text_bytes[path] = len(data)
                self.admit(10 * self.text_bytes.total(), path)
            return decode(bytes(data))

    def lines(self, path: Path, *, streamed: bool = False) -> list[str]:
        """Without the fences of text that was copied from a chat or a README."""
        text = self.text(path, streamed=streamed)
        self.admit(len(text) + 60 * text.count("\n"), path)
        return ["" if line.startswith("```") else line for line in text.split("\n")]

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Turn a failure to read `path` into one sentence."""
        try:
            yield
        except NotText as kind:
            raise InputError(
                f"{self.name(path)} is {kind}; give {self.takes if path == self.path else 'text'}."
            ) from kind
        except (EOFError, zlib.error) as error:
            raise InputError(f"{self.name(path)} is damaged or cut short; copy it again.") from error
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
def open_source(path: Path, limits: Limits, takes: str = "text") -> Iterator[Source]:
    """An archive is unpacked to a temporary folder, which is removed on exit."""
    given = Path(path).expanduser()
    label = given.name if limits.confined else str(given)
    path = Path(os.path.realpath(given) if limits.confined else os.path.normpath(given.absolute()))
    with ExitStack() as cleanup:
        source = Source(path, path, label, limits, takes, cleanup)
        with source.reading(path):
            if not path.is_dir() and not path.is_file():
                raise InputError(f"{source.name()} is not a file or a folder; check the path.")
        if is_archive(path):
            unpack(path, folder := source.scratch, source.name(), limits)
            top = [entry for entry in folder.iterdir() if not _is_litter(entry.name)]
            inner = top[0] if len(top) == 1 and top[0].is_dir() else folder
            source = replace(source, path=inner, boundary=folder, unpacked=True)
        yield source


def relative(path: Path, root: Path) -> str:
    return printable(path.as_posix().removeprefix(root.as_posix().rstrip("/") + "/"))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
