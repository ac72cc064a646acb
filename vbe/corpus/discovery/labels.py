"""Settles who speaks each utterance when several places say so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

from vbe.corpus.names import require_one_spelling
from vbe.errors import InputError


class Trust(IntEnum):
    FILE_NAMES = 0
    LAYOUT = 1
    STATED = 2  # in a list or a table
    PATTERN = 3
    KNOWN = 4


@dataclass(frozen=True)
class Labels:
    origin: str
    trust: Trust
    speakers: Mapping[str, str]  # by utterance id; "" where it does not say


def settle(claims: Sequence[Labels]) -> dict[str, str]:
    """The most trusted labels, filled in from the others where those agree on who is the same person."""
    settled: dict[str, str] = {}
    setter: dict[str, Labels] = {}
    for claim in sorted(claims, key=lambda claim: -claim.trust):
        stated = {utterance: speaker for utterance, speaker in claim.speakers.items() if speaker}
        names, disputed = _translation(stated, settled)
        if disputed is None:
            for utterance in stated.keys() - settled.keys():
                settled[utterance] = names.get(stated[utterance], stated[utterance])
                setter[utterance] = claim
        elif setter[disputed].trust == claim.trust:
            raise InputError(
                f"The speaker of {disputed} is {settled[disputed]} in {setter[disputed].origin} but "
                f"{stated[disputed]} in {claim.origin}; correct one of them."
            )
    for origin in {claim.origin for claim in setter.values()}:
        require_one_spelling(
            (settled[key] for key, claim in setter.items() if claim.origin == origin), origin
        )
    return settled


def by_pattern(pattern: str, names: Mapping[str, str], origin: str) -> Labels:
    """Speakers that the pattern's one group finds in each utterance's name."""
    try:
        compiled = regex.compile(pattern)
        if compiled.groups != 1:
            raise InputError(f"--speakers '{pattern}' needs one group in brackets, such as '([^/]+)/[^/]+$'.")
        found = {utterance: compiled.search(name, timeout=1) for utterance, name in names.items()}
    except (regex.error, TimeoutError) as error:
        raise InputError(f"--speakers '{pattern}' is not a usable pattern ({error}); correct it.") from error
    return Labels(
        origin, Trust.PATTERN, {key: match[1] for key, match in found.items() if match and match[1]}
    )


def unclear(origin: str, example: str, doubt: str) -> InputError:
    pattern = "([^/]+)/[^/]+$" if "/" in example else "^([^_]+)_"
    return InputError(
        f"{origin}: the speaker of {example} is unclear ({doubt}); state it with --speakers, a regular "
        f"expression whose one group finds the speaker in that name, such as '{pattern}', "
        "or in an utt2spk file."
    )


def _translation(stated: Mapping[str, str], settled: Mapping[str, str]) -> tuple[dict[str, str], str | None]:
    """The settled name of each stated one, and an utterance that shows there is no such renaming."""
    names: dict[str, str] = {}
    back: dict[str, str] = {}
    taken = set(settled.values())
    # Agreeing utterances go first, so that the dispute is pinned on one whose labels differ.
    for utterance in sorted(
        stated.keys() & settled.keys(), key=lambda key: (stated[key] != settled[key], key)
    ):
        old, new = stated[utterance], settled[utterance]
        if (
            names.setdefault(old, new) != new
            or back.setdefault(new, old) != old
            or (old != new and old in taken)
        ):
            return names, utterance
    return names, None
