"""What a store knows of its own snapshots: where they go, the last one's number, and whether it failed."""

import json
import os
from pathlib import Path

from vbe.errors import VbeError
from vbe.files import replacing
from vbe.home import home

_LAST, _PLACE, _FAULT = "last-snapshot", "snapshot-folder", "snapshot-fault"


def snapshot_folder() -> Path | None:
    """`VBE_SNAPSHOTS`, a Space's usual mount point, or wherever this store's last snapshot went."""
    if named := os.environ.get("VBE_SNAPSHOTS"):
        if not Path(named).is_dir():
            raise VbeError(f"VBE_SNAPSHOTS names {named}, which is not a folder: mount or create it.")
        return Path(named)
    if os.environ.get("SPACE_ID") and Path("/data").is_dir():
        return Path("/data")
    owner, folder = json.loads(_read(_PLACE) or '["", ""]')
    # A copy of the home must not write over the snapshots of the store that it was copied from.
    return Path(folder) if owner == str(home().resolve()) and Path(folder).is_dir() else None


def require_folder() -> None:
    """What is deleted behind the snapshots' back would stay in them, and come back on a restore."""
    if last() and not snapshot_folder():
        raise VbeError(
            "Nothing was deleted, because this store's snapshots cannot be found and would keep it: set "
            f"VBE_SNAPSHOTS to their folder, or if they are gone for good, remove {_LAST} from VBE_HOME."
        )


def last() -> tuple[int, str] | None:
    """The number of the last snapshot that this store knows, and the store's identity."""
    if not (text := _read(_LAST)):
        return None
    number, identity = text.split()
    return int(number), identity


def remember(number: int, identity: str, folder: Path) -> None:
    _write(_LAST, f"{number} {identity}")
    if (place := json.dumps([str(home().resolve()), str(folder.resolve())])) != _read(_PLACE):
        _write(_PLACE, place)


def forget() -> None:
    for name in (_LAST, _PLACE, _FAULT):
        (home() / name).unlink(missing_ok=True)


def fault() -> str:
    """Why the snapshots lack the latest change, or the empty string."""
    return _read(_FAULT)


def set_fault(reason: str) -> None:
    if reason:
        _write(_FAULT, reason)
    else:
        (home() / _FAULT).unlink(missing_ok=True)


def _read(name: str) -> str:
    try:
        return (home() / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        return ""


def _write(name: str, text: str) -> None:
    with replacing(home() / name, durable=True) as scratch:
        scratch.write_text(text, encoding="utf-8")
