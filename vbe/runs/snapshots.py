"""Whole copies of the store in a folder that outlasts the local disk, such as a Space's mounted bucket.

The live database stays on local disk, since SQLite's locking cannot be trusted on a mount. A snapshot's
name holds its sequence number, the store it came from, and its hash.
"""

import os
import shutil
import uuid
from pathlib import Path

from filelock import FileLock

from db.database import Database
from vbe.errors import VbeError
from vbe.files import replacing, sha256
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
    with FileLock(home() / "snapshot.lock"):
        folder = snapshot_folder()
        if not path.exists():
            _state_file().unlink(missing_ok=True)  # a new store is nobody's successor
            if folder and (found := _snapshots(folder)):
                _fill(path, folder, found)
        if folder:
            _own_snapshots(folder)


def check() -> None:
    """Refuse a change that could not be snapshotted without burying someone else's."""
    if folder := snapshot_folder():
        with FileLock(home() / "snapshot.lock"):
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
            number, identity = _state()
            _remember(number + 1, identity)  # first, so that a kill cannot leave the folder ahead of us
            _copy(local, folder / f"{number + 1:010}-{identity}-{_hash(local)}.sqlite")
        finally:
            local.unlink(missing_ok=True)
        for old in earlier[: 1 - KEPT]:
            old.unlink()


def _fill(path: Path, folder: Path, found: list[Path]) -> None:
    sound = next((one for one in reversed(found) if _hash(one) == _parts(one)[2]), None)
    if sound is None:
        raise VbeError(f"Every snapshot in {folder} is damaged: put back a good one, or empty the folder.")
    _mirror(folder / "benchmarks", home() / "benchmarks")
    _remember(int(_parts(found[-1])[0]), _parts(sound)[1])
    for leftover in ("-wal", "-shm"):
        path.with_name(path.name + leftover).unlink(missing_ok=True)
    _copy(sound, path)


def _own_snapshots(folder: Path) -> list[Path]:
    (number, identity), found = _state(), _snapshots(folder)
    if any(_parts(one)[1] != identity or int(_parts(one)[0]) > number for one in found):
        raise VbeError(
            f"{folder} holds snapshots of another store, or newer ones than this store has seen: restore "
            "them into an empty VBE_HOME, or use another folder."
        )
    return found


def _state() -> tuple[int, str]:
    """The number of the last snapshot that this store knows, and the store's identity."""
    if not _state_file().exists():
        _remember(0, uuid.uuid4().hex[:8])
    number, identity = _state_file().read_text().split()
    return int(number), identity


def _remember(number: int, identity: str) -> None:
    with replacing(_state_file(), durable=True) as scratch:
        scratch.write_text(f"{number} {identity}")


def _state_file() -> Path:
    return home() / "last-snapshot"


def _snapshots(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 10 + "-*-*.sqlite"))


def _parts(snapshot: Path) -> list[str]:
    return snapshot.stem.split("-")


def _hash(path: Path) -> str:
    return sha256(path)[:16]


def _copy(source: Path, target: Path) -> None:
    with replacing(target, durable=True) as scratch:
        shutil.copyfile(source, scratch)


def _mirror(source: Path, target: Path) -> None:
    """Benchmarks' files never change, so only missing ones are copied."""
    for file in source.glob("[!.]*/[!.]*"):
        if not (copy := target / file.relative_to(source)).exists():
            _copy(file, copy)
