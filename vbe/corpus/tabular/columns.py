"""Arrow columns as NumPy arrays. Arrow's own conversion would import pandas, which takes a while."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vbe.corpus.source import Source, normal
from vbe.errors import InputError

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


@dataclass(frozen=True)
class Words:
    """A column of text, in which millions of rows share few values."""

    values: np.ndarray  # distinct and sorted
    codes: np.ndarray  # each row's place in `values`

    @classmethod
    def of(cls, column: pa.Array, source: Source, path: Path) -> "Words":
        encoded = pc.dictionary_encode(column)
        distinct = [normal(word) for word in encoded.dictionary.to_pylist()]
        source.admit(4 * len(distinct) * max(map(len, distinct), default=0), path)
        values, places = np.unique(np.array(distinct, dtype=str), return_inverse=True)
        return cls(values, places.astype(np.int32)[_array(encoded.indices)])

    def __getitem__(self, row: int | np.integer) -> str:
        return str(self.values[self.codes[row]])

    def array(self) -> np.ndarray:
        return self.values[self.codes]


class Numbers:
    """Reads one file's numbers, which have decimal points or decimal commas throughout. Blank is NaN."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.points = self.commas = self.surely_decimal = False
        self.example = ""

    def read(self, column: pa.Array, what: str) -> np.ndarray:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = self._parse(column, what)
        elif not pa.types.is_floating(column.type) and not pa.types.is_integer(column.type):
            raise InputError(f"{self.name}: {what} holds {column.type}; store numbers there.")
        given = _array(pc.cast(column.drop_null(), pa.float64(), safe=False))
        if not column.null_count:
            return given
        numbers = np.full(len(column), np.nan)
        numbers[_array(pc.indices_nonzero(column.is_valid()))] = given
        return numbers

    def finish(self) -> None:
        """Refuse what could be read in two ways."""
        if self.commas and (self.points or not self.surely_decimal):
            raise InputError(
                f"{self.name}: the comma in {self.example} could mark decimals or thousands; write every "
                "number with a decimal point and no other separator."
            )

    def _parse(self, text: pa.Array, what: str) -> pa.Array:
        self.points = self.points or bool(pc.any(pc.match_substring(text, ".")).as_py())
        try:
            return pc.cast(text, pa.float64())
        except pa.ArrowInvalid:
            text = pc.replace_substring(pc.utf8_trim_whitespace(text), "\N{MINUS SIGN}", "-")
        if len(commas := text.filter(pc.match_substring(text, ","))):
            self.commas, self.example = True, commas[0].as_py()
            self.surely_decimal |= not pc.all(pc.match_substring_regex(commas, _THOUSANDS)).as_py()
        plain = pc.replace_substring(text, ",", ".")
        numeric = pc.match_substring_regex(plain, _NUMBER)
        if len(wrong := text.filter(pc.and_not(is_filled(text), numeric))):
            raise InputError(
                f"{self.name}: {what} has {wrong[0].as_py()[:40]!r}; write a plain number there."
            )
        return pc.cast(pc.if_else(numeric, plain, pa.nulls(len(plain), plain.type)), pa.float64())


def _array(numbers: pa.Array) -> np.ndarray:
    return np.from_dlpack(numbers)


def is_filled(text: pa.Array) -> pa.Array:
    return pc.cast(pc.binary_length(text), pa.bool_())


def read_fields(source: Source, path: Path, form: str) -> list[pa.Array]:
    """The columns of a Kaldi list that may have millions of lines, each with the fields that `form` shows."""
    text = source.text(path).encode()
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(text)])
    lines = pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    lines = lines.filter(is_filled(lines))
    if not len(lines):
        raise InputError(f"{source.name(path)} is empty; it needs lines that read '{form}'.")
    fields, count = pc.utf8_split_whitespace(lines), form.count("<")
    if len(wrong := np.flatnonzero(_array(pc.list_value_length(fields)) != count)):
        raise InputError(
            f"{source.name(path)}: the line {lines[wrong[0]].as_py()[:80]!r} should read '{form}'."
        )
    return [pc.list_slice(fields, place, place + 1).flatten() for place in range(count)]
