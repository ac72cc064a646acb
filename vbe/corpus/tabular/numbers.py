"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from vbe.errors import InputError

_BLANK = {"", "na", "n/a", "none", "null", "-"}
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(inf|infinity|nan)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")


class Numbers:
    """Reads one file's numbers. Blank is NaN. Whether 1,234 is over a thousand, the other numbers tell."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.decimal: set[str] = set()  # the marks that were seen to begin a fraction
        self.grouping: set[str] = set()  # and to set off thousands

    def read(self, cells: Sequence[Any], what: str) -> np.ndarray:
        if "," not in self.decimal and "." not in self.grouping:
            try:
                return np.fromiter(map(float, cells), float, len(cells))
            except ValueError, TypeError, OverflowError:
                pass
        numbers = [self._parse(cell, what) for cell in cells]
        return np.array([self._settle(one) if isinstance(one, re.Match) else one for one in numbers])

    def _parse(self, cell: Any, what: str) -> float | re.Match[str]:
        """The number, or where its one mark could have either meaning, its match."""
        if isinstance(cell, float):
            return cell
        text = unicodedata.normalize("NFKC", str(cell)).strip().lower().replace("\N{MINUS SIGN}", "-")
        if text in _BLANK:
            return math.nan
        if negative := _NEGATIVE.fullmatch(text):
            text = "-" + (negative[1] or negative[2])
        if either := _EITHER.fullmatch(text):
            return either
        if _PLAIN.fullmatch(text):
            self.decimal.update(mark for mark in ".," if mark in text)
        elif grouped := _GROUPED.fullmatch(text):
            self.grouping.add(grouped[1])
            self.decimal.update(grouped[2] or "")
            text = text.replace(grouped[1], "")
        else:
            raise InputError(f"{self.name}: {what} has {str(cell)[:40]!r}; write a plain number there.")
        return float(text.replace(",", "."))

    def _settle(self, number: re.Match[str]) -> float:
        text, mark = number[0], number[1]
        if mark in self.grouping and mark not in self.decimal:
            return float(text.replace(mark, ""))
        if mark not in self.grouping and (self.decimal or {"."}) == {mark}:
            return float(text.replace(",", "."))
        raise InputError(
            f"{self.name}: the mark in {text} could set off decimals or thousands; write every number with "
            "a decimal point and no other separator."
        )
