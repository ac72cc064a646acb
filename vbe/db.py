"""The repository's `db/` folder as `vbe.db`, so that it cannot clash with a `db.py` of the user's.

An installed vbe holds the folder itself under this name, and then this file is not used.
"""

from pathlib import Path
from typing import TYPE_CHECKING

__path__ = [str(Path(__file__).resolve().parents[1] / "db")]

if TYPE_CHECKING:
    from db import accounts, boards, copies, database, jobs, runs, schema, studies  # noqa: F401
