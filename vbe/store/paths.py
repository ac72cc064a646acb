"""Taking this machine's folders out of what a run says, since runs are shared."""

import re
from collections.abc import Mapping
from typing import Any

_WORD = r"[^\s/\\:;]+"
# A folder's name may hold a few words. More would be the sentence that follows the path.
_FOLDERS = re.compile(rf"(?<![^\s(='\"`])(?:~|[A-Za-z]:|\\)?[/\\](?:{_WORD}(?: {_WORD}){{0,3}}[/\\])+")


def without_paths(text: str) -> str:
    """Each absolute path cut down to its last name."""
    return _FOLDERS.sub("", text)


def shareable(details: Mapping[str, Any]) -> dict[str, Any]:
    """A run's `warnings`, `unavailable` and `provenance`, whose messages were written for the terminal."""
    provenance = dict(details["provenance"])
    provenance["left_out"] = [
        {key: without_paths(text) for key, text in item.items()} for item in provenance.get("left_out", ())
    ]
    return {
        "warnings": [without_paths(warning) for warning in details["warnings"]],
        "unavailable": {name: without_paths(why) for name, why in details["unavailable"].items()},
        "provenance": provenance,
    }
