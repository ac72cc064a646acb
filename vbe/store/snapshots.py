"""Copies of the store in a folder that outlasts the local disk, such as a Space's mounted bucket.

The live database stays on local disk, since SQLite's locking cannot be trusted on a mount. A snapshot is the
database without its evidence, and its name holds its sequence number, the store it came from, and its hash.
Each run's evidence and each benchmark's files are copied once, and serve every snapshot.
"""

import hashlib
import logging
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock

from vbe.db import boards, copies
from vbe.db import database as sqlite
from vbe.errors import VbeError
from vbe.files import replacing, sha256
from vbe.home import home, private_folder
from vbe.store import lineage
from vbe.store.lineage import snapshot_folder

KEPT = 5


class _Damaged(Exception):
    """Says which file is at fault, and what can be done."""


def restore(path: Path) -> None:
    """Fill a missing store from the newest sound snapshot. Never go on as an empty store beside snapshots."""
    if _is_missing(path):
        with FileLock(home() / "snapshot.lock"):
            if _is_missing(path):
                lineage.forget()  # a new store is nobody's successor
                if (folder := snapshot_folder()) and (found := _snapshots(folder)):
                    _fill(path, folder, found)
    check()


def check() -> None:
    """Refuse a change that could not be snapshotted without burying someone else's. It waits for no one."""
    if folder := snapshot_folder():
        _require_own(folder)


def save(database: sqlite.Database) -> None:
    if not (folder := snapshot_folder()):
        return
    with FileLock(home() / "snapshot.lock"), _scratch("snapshot") as index:
        _require_own(folder)
        for place in ("", "evidence/", "benchmarks/*/"):
            for unfinished in folder.glob(f"{place}.*.part"):
                unfinished.unlink()
        database.copy_to(index)
        _drop_benchmarks(database, folder / "benchmarks")  # deletions first, as they make room
        _save_evidence(database, folder / "evidence")
        _mirror(home() / "benchmarks", folder / "benchmarks")
        number, identity = lineage.last() or (0, uuid.uuid4().hex[:8])
        lineage.remember(number + 1, identity, folder)  # first, so that a kill cannot leave the folder ahead
        _copy(index, folder / f"{number + 1:010}-{identity}-{_hash(index)}.sqlite")
        for old in _snapshots(folder)[:-KEPT]:
            old.unlink()
        lineage.set_fault("")


def _save_evidence(database: sqlite.Database, folder: Path) -> None:
    packs = _packs(folder)
    with database.reading() as connection:
        runs, last = copies.run_uids(connection), copies.last_run_id(connection)
    gone = [key for key in packs if (run_id := int(key.split("-")[0])) <= last and run_id not in runs]
    for key in gone:
        (folder / f"{key}.deleted").touch()  # so that older snapshots stay sound without it
        packs[key].unlink()
    if gone or lineage.fault():
        _forget_deleted(database, folder.parent)
    for run_id, uid in runs.items():
        if (key := _key(run_id, uid)) not in packs:
            with _scratch("evidence") as pack:
                with database.reading() as connection:
                    present = copies.pack_evidence(connection, run_id, pack)
                if present:
                    _copy(pack, folder / f"{key}.{_hash(pack)}.zip")


def _forget_deleted(database: sqlite.Database, folder: Path) -> None:
    """Write the older snapshots again without the names and figures of deleted runs."""
    deleted = {marker.stem for marker in folder.glob("evidence/*.deleted")}
    with database.reading() as connection:
        jobs = copies.forgotten_jobs(connection)
    for snapshot in _snapshots(folder):
        with _scratch("older") as local:
            shutil.copyfile(snapshot, local)
            number, identity, digest = _parts(snapshot)
            sound = _hash(local) == digest
            if sound and copies.delete_from_index(local, lambda *run: _key(*run) in deleted, jobs):
                _copy(local, folder / f"{number}-{identity}-{_hash(local)}.sqlite")
                snapshot.unlink()


def _drop_benchmarks(database: sqlite.Database, folder: Path) -> None:
    with database.reading() as connection:
        frozen = {benchmark["fingerprint"] for benchmark in boards.all_benchmarks(connection)}
    for copy in folder.glob("[!.]*"):
        if copy.name not in frozen and not (home() / "benchmarks" / copy.name).exists():
            shutil.rmtree(copy, ignore_errors=True)


def _fill(path: Path, folder: Path, found: list[Path]) -> None:
    pack_of = partial(_sound_pack, folder / "evidence", _packs(folder / "evidence"))
    faults = []
    for snapshot in reversed(found):
        with _scratch("snapshot") as local:
            shutil.copyfile(snapshot, local)
            try:
                if _hash(local) != _parts(snapshot)[2]:
                    raise _Damaged("put back a good one, or empty the folder")
                copies.fill_index(local, pack_of)
            except _Damaged as fault:
                faults.append(fault)
                continue
            _mirror(folder / "benchmarks", private_folder("benchmarks"))
            lineage.remember(int(_parts(found[-1])[0]), _parts(snapshot)[1], folder)
            for leftover in ("-wal", "-shm", "-journal"):
                path.with_name(path.name + leftover).unlink(missing_ok=True)
            with replacing(path, durable=True) as scratch:
                local.rename(scratch)
        if faults:
            logging.error(
                "The newest snapshots are damaged, so the changes after %s are lost.", snapshot.name
            )
        return
    raise VbeError(f"Every snapshot in {folder} is damaged: {faults[0]}.")


def _sound_pack(folder: Path, packs: dict[str, Path], run_id: int, uid: str) -> Path | None:
    key = _key(run_id, uid)
    if key in packs and _hash(packs[key]) == packs[key].name.split(".")[1]:
        return packs[key]
    if (folder / f"{key}.deleted").exists():
        return None
    raise _Damaged(
        f"put back a good evidence/{key}.*.zip, or give up run {run_id} by creating evidence/{key}.deleted"
    )


def _packs(folder: Path) -> dict[str, Path]:
    return {pack.name.split(".")[0]: pack for pack in folder.glob("[0-9]*-*.*.zip")}


def _key(run_id: int, uid: str) -> str:
    """An id may be given out again after an older snapshot is restored, and an imported uid is any text."""
    return f"{run_id}-{hashlib.sha256(uid.encode()).hexdigest()[:16]}"


def _is_missing(path: Path) -> bool:
    """SQLite takes an empty file for a new database."""
    return not path.exists() or path.stat().st_size == 0


def _require_own(folder: Path) -> None:
    found = _snapshots(folder)  # before the state, which a snapshot under way moves first
    number, identity = lineage.last() or (0, "")
    if any(_parts(one)[1] != identity or int(_parts(one)[0]) > number for one in found):
        raise VbeError(
            f"{folder} holds snapshots of another store, or newer ones than this store has seen: restore "
            "them into an empty VBE_HOME, or use another folder."
        )


def _snapshots(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 10 + "-*-*.sqlite"))


def _parts(snapshot: Path) -> list[str]:
    return snapshot.stem.split("-")


def _hash(path: Path) -> str:
    return sha256(path)[:16]


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    """An empty local file. Its name is fixed, so that what kills leave behind cannot pile up."""
    path = home() / f"{name}.part"
    path.unlink(missing_ok=True)
    path.touch(0o600)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _copy(source: Path, target: Path) -> None:
    with (
        replacing(target, durable=True) as scratch,
        source.open("rb") as original,
        open(scratch, "wb", opener=partial(os.open, mode=0o600)) as copy,
    ):
        shutil.copyfileobj(original, copy)


def _mirror(source: Path, target: Path) -> None:
    """Benchmarks' files never change, so only missing ones are copied."""
    for file in source.glob("[!.]*/[!.]*"):
        if not (copy := target / file.relative_to(source)).exists():
            _copy(file, copy)
