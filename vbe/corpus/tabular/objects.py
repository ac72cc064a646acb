"""JSON as a table: one object a line, an array of objects, or one object that holds them by id."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vbe.corpus.source import Source
from vbe.corpus.tabular.headers import Table, find_header, lacking
from vbe.errors import InputError

_BETWEEN = re.compile(r"(?:[\s,]++|(?://|#)[^\n]*+)*+")


def read_json(source: Source, path: Path) -> list[Any]:
    """Each value in the file."""
    text, decoder, values = "\n".join(source.lines(path)), json.JSONDecoder(strict=False), []
    at = 0
    try:
        while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.name(path)} is not JSON ({error}); correct it.") from error
    return values


def open_objects(source: Source, path: Path, needs: Sequence[str]) -> Table:
    objects = read_json(source, path)
    match objects:
        case [list(array)]:
            objects = array
        case [dict(by_id)] if all(isinstance(one, dict) for one in by_id.values()):
            objects = [{"id": key} | one for key, one in by_id.items()]
        case [dict(columns)] if not lacking(list(columns), needs) and _are_columns(list(columns.values())):
            return Table(list(columns), zip(*columns.values(), strict=True))
    if not all(isinstance(one, dict) for one in objects):
        objects = []
    keys = list(dict.fromkeys(key for one in objects for key in one))
    find_header([keys], needs, source.name(path))
    source.admit(8 * len(keys) * len(objects), path)
    return Table(keys, (list(map(one.get, keys)) for one in objects))


def _are_columns(values: Sequence[Any]) -> bool:
    return all(isinstance(one, list) and len(one) == len(values[0]) for one in values)
