"""How a model is named: `name`, `name=SOURCE`, a path, `module:name`, `file.py:name` or `file.onnx`."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Spec = str | Callable[..., Any]  # in Python, the user's function itself

CODE = re.compile(r"(.+\.py|[\w.]+):([\w.]+)")


def is_own(spec: Spec) -> bool:
    """Whether this is the user's own code or ONNX file."""
    return callable(spec) or bool(CODE.fullmatch(spec)) or spec.lower().endswith(".onnx")


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return name.strip("<>")


def without_folders(spec: Spec) -> str:
    """As a run records it, since runs are shared."""
    return name_of(spec) if callable(spec) else _with_path(spec, lambda path: path.name)


def from_anywhere(spec: str) -> str:
    """The same model, whatever the working folder."""
    return _with_path(spec, lambda path: str(path.resolve()))


def _with_path(spec: str, change: Callable[[Path], str]) -> str:
    before, source, after = "", spec, ""
    if code := CODE.fullmatch(spec):
        source, after = (code[1], f":{code[2]}") if code[1].endswith(".py") else ("", spec)
    elif (named := re.fullmatch(r"(\w+=)(.*)", spec)) and not _exists(spec):
        before, source = named.groups()
    return f"{before}{change(Path(source).expanduser())}{after}" if _exists(source) else spec


def _exists(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111 (pathlib raises on odd names)
