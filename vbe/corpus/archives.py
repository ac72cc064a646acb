"""Unpacks a zip or tar as plain files, inside one folder and within the limits."""

import bz2
import gzip
import lzma
import posixpath
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from vbe.errors import InputError
from vbe.limits import GIGABYTE, Limits

_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    ValueError,
    RuntimeError,
)

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_CHUNK = 2**20
_INDEX_BYTES_A_FILE = 500


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], Any] | None = None  # None for folders, links and devices
    link: str | None = None  # its target, from the top of the archive


class _Capped:
    """Refuses huge reads: zipfile and tarfile load an index or a header whole, whatever size it claims."""

    def __init__(self, file: IO[bytes], cap: Callable[[], int], refusal: str) -> None:
        self.file, self.cap, self.refusal = file, cap, refusal

    def read(self, size: int = -1) -> bytes:
        if size > self.cap():
            raise InputError(self.refusal)
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and path.is_file()


def unpack(archive: Path, folder: Path, name: str, limits: Limits) -> None:
    """Write the archive's files under `folder`. A link becomes a copy of the member that it names."""
    room = min(limits.unpacked_bytes, shutil.disk_usage(folder).free)
    members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
    links: list[_Member] = []
    try:
        size = 0
        for count, member in enumerate(members(archive, name, limits), 1):
            size += member.size
            _admit(count, size, room, name, limits)
            if member.link is not None:
                links.append(member)
            elif member.open:
                with member.open() as packed, _create(folder, member, name) as file:
                    shutil.copyfileobj(packed, file, _CHUNK)
        for link in links:
            target = _inside(folder, link.link or "")
            if target is None or not target.is_file():
                raise InputError(
                    f"{name}: {link.name} is a link to something that is not a file in the archive; "
                    "pack the files themselves (tar --dereference)."
                )
            size += target.stat().st_size
            _admit(0, size, room, name, limits)
            with target.open("rb") as packed, _create(folder, link, name) as file:
                shutil.copyfileobj(packed, file, _CHUNK)
    except (*DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut short or encrypted"
        raise InputError(f"{name} cannot be unpacked ({cause}); pack it again as a zip or tar.") from error


@contextmanager
def open_zip(path: Path, name: str, limits: Limits, room: int) -> Iterator[zipfile.ZipFile]:
    """A zip whose index fits the limits and whose members add up to `room` bytes at most."""
    with path.open("rb") as file:
        capped: Any = _Capped(
            file, lambda: max(limits.files * _INDEX_BYTES_A_FILE, 4 * _CHUNK), _too_many(name, limits)
        )
        with zipfile.ZipFile(capped) as archive:
            members = archive.infolist()
            _admit(len(members), sum(member.file_size for member in members), room, name, limits)
            # With the other methods, zipfile expands a chunk in memory however large it grows.
            if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
                raise InputError(f"{name} uses an unusual compression method; zip it again with Deflate.")
            yield archive


def _zip_members(path: Path, name: str, limits: Limits) -> Iterator[_Member]:
    with open_zip(path, name, limits, limits.unpacked_bytes) as archive:
        for info in archive.infolist():
            # Windows tools write backslashes, and macOS writes UTF-8 without flagging it.
            raw = info.filename.encode("utf-8" if info.flag_bits & 0x800 else "cp437")
            member = raw.decode(errors="surrogateescape").replace("\\", "/")
            if stat.S_ISLNK(info.external_attr >> 16):
                with archive.open(info) as link:
                    target = link.read(4096).decode()
                yield _Member(member, 0, link=posixpath.join(posixpath.dirname(member), target))
            elif not member.endswith("/"):
                yield _Member(member, info.file_size, partial(archive.open, info))


def _tar_members(path: Path, name: str, limits: Limits) -> Iterator[_Member]:
    with path.open("rb") as raw:
        start = raw.peek(8)
        file = next((read(raw) for magic, read in _DECOMPRESSORS.items() if start.startswith(magic)), raw)
        # tarfile gathers a header from many reads, so the cap is on how far they go past the last member.
        member_end, refusal = 0, f"{name} has an oversized header; pack it again as a zip or tar."
        capped: Any = _Capped(file, lambda: member_end + _CHUNK - file.tell(), refusal)
        with tarfile.open(fileobj=capped, mode="r:") as archive:
            for info in archive:
                member_end = archive.offset
                headers = info.offset_data - info.offset
                if info.issym() or info.islnk():
                    base = posixpath.dirname(info.name) if info.issym() else ""
                    yield _Member(info.name, headers, link=posixpath.join(base, info.linkname))
                else:
                    opener = partial(archive.extractfile, info) if info.isfile() else None
                    yield _Member(info.name, headers + max(info.size, 0), opener)
        # tarfile stops quietly at a damaged header. Reading on also verifies the compressor's checksum.
        if not (padding := file.read(_CHUNK)) or padding.strip(b"\0"):
            raise tarfile.ReadError


def _admit(count: int, size: int, room: int, name: str, limits: Limits) -> None:
    if count > limits.files:
        raise InputError(_too_many(name, limits))
    if size > room:
        raise InputError(
            f"{name} unpacks to more than the {room / GIGABYTE:.3g} GB there is room for; give a smaller set."
        )


def _too_many(name: str, limits: Limits) -> str:
    return f"{name} holds more than the limit of {limits.files:,} files; give a smaller set."


def _inside(folder: Path, member: str) -> Path | None:
    """Where a member belongs, or None if its name leads out of the folder on any platform."""
    place = PureWindowsPath(posixpath.normpath(member))
    return (
        None
        if place.anchor or ".." in place.parts or len(place.parts) > 64
        else folder.joinpath(*place.parts)
    )


def _create(folder: Path, member: _Member, name: str) -> IO[bytes]:
    path = _inside(folder, member.name)
    if path is None:
        raise InputError(
            f"{name}: {member.name!r} would land outside its folder; pack it with relative paths."
        )
    if path.exists():
        raise InputError(f"{name} holds {member.name!r} twice; pack it again with one copy.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("xb")
