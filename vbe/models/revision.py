"""A hash of the user's own part, by which runs and boards tell that it was edited.

It covers the part's source, and the helpers, constants and weights that the source refers to. It cannot see
a file that the part reads while it runs, so no result is ever cached under it.
"""

import hashlib
import inspect
import mmap
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from types import CodeType
from typing import Any

import numpy as np

from vbe.models.weights import file_hash


def revision_of(part: object) -> str:
    digest = hashlib.sha256()
    for content in _contents(part, {}):
        digest.update(content if isinstance(content, bytes) else repr(content).encode())
    return digest.hexdigest()


def onnx_revision(path: Path) -> str:
    """With the files beside it that it names, where large models keep their weights."""
    if not path.stat().st_size:
        return ""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
        beside = [one for one in sorted(path.parent.iterdir()) if one.is_file() and one != path]
        named = [one for one in beside if graph.find(bytes(Path(one.name))) >= 0]
    return revision_of([file_hash(one) for one in (path, *named)])


def _contents(value: Any, seen: dict[int, object]) -> Iterator[object]:
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield value
    elif id(value) not in seen:
        seen[id(value)] = value
        for part in _parts(value):
            yield from _contents(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.ravel().tolist() if value.dtype == object else [hashlib.sha256(value.tobytes()).digest()]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(map(revision_of, value))
    if isinstance(value, PurePath | slice | range | complex | Enum):
        return [repr(value)]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value) or inspect.isclass(value) or inspect.ismodule(value):
        return _code(value)
    if torch := sys.modules.get("torch"):
        if isinstance(value, torch.Tensor):
            return [value.detach().cpu().to_dense().contiguous().flatten().view(torch.uint8).numpy()]
        if isinstance(value, torch.nn.Module):
            return [[type(part) for part in value.modules()], repr(value), value.state_dict(), _plain(value)]
    return [type(value), _plain(value) if _is_library(type(value)) else getattr(value, "__dict__", None)]


def _plain(value: object) -> dict[str, object]:
    """An object's settings, without its private and passing state."""
    attributes = getattr(value, "__dict__", {}).items()
    public = {name: one for name, one in attributes if not name.startswith("_") and name != "training"}
    return {name: one for name, one in public.items() if isinstance(one, str | int | float | np.ndarray)}


def _code(value: Any) -> list[Any]:
    if _is_library(value):
        return [value.__name__, getattr(value, "__wrapped__", None)]
    try:
        source = inspect.getsource(value)
    except OSError, TypeError:  # typed at a prompt, or a class in a file that was run and not imported
        source = ""
    if not inspect.isfunction(value):
        return [source, [one for one in vars(value).values() if inspect.isfunction(one)]]
    codes = list(_nested(value.__code__))
    named = [value.__globals__.get(name) for code in codes for name in code.co_names]
    constants = [one for code in codes for one in code.co_consts if isinstance(one, str | int | float)]
    enclosed = inspect.getclosurevars(value).nonlocals
    compiled = [[code.co_code, code.co_names] for code in codes], constants
    return [source or compiled, named, enclosed, value.__defaults__, value.__kwdefaults__]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_library(value: Any) -> bool:
    """Installed packages and Python's own, which count by name alone."""
    if inspect.isfunction(value):
        return value.__code__.co_filename.startswith((sys.prefix, sys.base_prefix, "<frozen"))
    module = value if inspect.ismodule(value) else sys.modules.get(value.__module__)
    if module is None or module.__name__ == "__main__":
        return False
    return (getattr(module, "__file__", None) or sys.prefix).startswith((sys.prefix, sys.base_prefix))
