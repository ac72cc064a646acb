"""Whether an utterance still holds its words, judged against what the recogniser makes of it untouched."""

from difflib import SequenceMatcher

import jiwer

_LEAST_WORDS = 1 / 3
_LEAST_LETTERS = 0.4  # misheard words still sound alike; another sentence has this much 3 times in 100
_LEAST_LENGTH = 0.65  # in letters, for utterances of few words
_MOST_DROPPED, _FEW_WORDS = 1 / 4, 3


def lost(said: str, before: str, after: str) -> bool:
    """`before` and `after` are what was heard. All three are normalised, and `said` may be empty."""
    enough = _LEAST_WORDS * len(said.split())
    if (
        _right(said, before) <= enough and _right(said, after) <= enough
    ):  # so what was heard is the only guide
        said = before
    return cut_short(said, before, after) or (
        _right(said, after) < _LEAST_WORDS * _right(said, before)
        and _letters(said, after) < _LEAST_LETTERS * _letters(said, before)
    )


def cut_short(said: str, before: str, after: str) -> bool:
    dropped = min(len(said.split()), len(before.split())) - len(after.split())
    many = dropped >= max(_FEW_WORDS, _MOST_DROPPED * len(said.split()))
    return many or len(after) < _LEAST_LENGTH * min(len(said), len(before))


def _right(said: str, heard: str) -> int:
    return jiwer.process_words(said, heard).hits if said and heard else 0


def _letters(said: str, heard: str) -> int:
    matcher = SequenceMatcher(None, said, heard[: 2 * len(said)], autojunk=False)  # a recogniser may loop
    return sum(block.size for block in matcher.get_matching_blocks() if block.size > 1)
