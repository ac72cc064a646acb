"""Whole copies of the store in a folder that outlasts the local disk, such as a Space's mounted bucket.

The live database stays on local disk, since SQLite's locking cannot be trusted on a mount. A snapshot's
name holds its sequence number, the store it came from, and its hash.
"""

import hashlib
import os
import shutil
import uuid
from pathlib import Path

from filelock import FileLock

from db.database import Database
from vbe.errors import VbeError
from vbe.files import replacing
from vbe.home import home

KEPT = 5


def snapshot_folder() -> Path | None:
    """`VBE_SNAPSHOTS`, or on a Space the usual mount point if something is mounted there."""
    if named := os.environ.get("VBE_SNAPSHOTS"):
        if not Path(named).is_dir():
            raise VbeError(f"VBE_SNAPSHOTS names {named}, which is not a folder: mount or create it.")
        return Path(named)
    return Path("/data") if os.environ.get("SPACE_ID") and Path("/data").is_dir() else None


def restore(path: Path) -> None:
    """Fill a missing store from the newest sound snapshot. Never go on as an empty store beside snapshots."""
    if not (folder := snapshot_folder()):
        return
    with FileLock(home() / "snapshot.lock"):
        found = _snapshots(folder)
        if found and not path.exists():
            sound = next((one for one in reversed(found) if _hash(one) == _parts(one)[2]), None)
            if sound is None:
                raise VbeError(
                    f"Every snapshot in {folder} is damaged: put back a good one, or empty the folder."
                )
            _mirror(folder / "benchmarks", home() / "benchmarks")
            _identity().write_text(_parts(sound)[1])
            for leftover in ("-wal", "-shm"):
                path.with_name(path.name + leftover).unlink(missing_ok=True)
            _copy(sound, path)
        _own_snapshots(folder)


def save(database: Database) -> None:
    if not (folder := snapshot_folder()):
        return
    with FileLock(home() / "snapshot.lock"):
        earlier = _own_snapshots(folder)
        _mirror(home() / "benchmarks", folder / "benchmarks")
        for unfinished in folder.glob(".*.part"):
            unfinished.unlink()
        local = home() / "snapshot.part"
        local.unlink(missing_ok=True)
        try:
            database.copy_to(local)
            number = int(_parts(earlier[-1])[0]) + 1 if earlier else 1
            _copy(local, folder / f"{number:010}-{_identity().read_text()}-{_hash(local)}.sqlite")
        finally:
            local.unlink(missing_ok=True)
        for old in earlier[: 1 - KEPT]:
            old.unlink()


def _own_snapshots(folder: Path) -> list[Path]:
    if not _identity().exists():
        with replacing(_identity()) as scratch:
            scratch.write_text(uuid.uuid4().hex[:8])
    found = _snapshots(folder)
    if any(_parts(one)[1] != _identity().read_text() for one in found):
        raise VbeError(
            f"{folder} holds snapshots of another store, which this one must not replace: restore them into "
            "an empty VBE_HOME, or use another folder."
        )
    return found


def _identity() -> Path:
    return home() / "store-id"


def _snapshots(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 10 + "-*-*.sqlite"))


def _parts(snapshot: Path) -> list[str]:
    return snapshot.stem.split("-")


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())


def _mirror(source: Path, target: Path) -> None:
    """Benchmarks' files never change, so only missing ones are copied."""
    for file in source.glob("[!.]*/[!.]*"):
        if not (copy := target / file.relative_to(source)).exists():
            _copy(file, copy)
