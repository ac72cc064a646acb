"""Where the store, the cache and downloaded models live."""

import os
from pathlib import Path

from platformdirs import user_data_path


def location() -> Path:
    """`VBE_HOME`, or the platform's user data folder."""
    return Path(os.environ.get("VBE_HOME") or user_data_path("vbe", appauthor=False)).expanduser().absolute()


def home() -> Path:
    """That folder, made if need be. Private, since embeddings are biometric templates."""
    path = location()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def private_folder(name: str) -> Path:
    """A folder in the home that stays private even if the user made the home, and made it readable."""
    path = home() / name
    path.mkdir(mode=0o700, exist_ok=True)
    return path
