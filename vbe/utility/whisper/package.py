"""The text tools of openai-whisper, without the seconds that its `__init__` spends importing torch."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import distribution
from importlib.util import module_from_spec
from types import ModuleType
from typing import Literal


@cache
def whisper_module(name: Literal["normalizers", "tokenizer"]) -> ModuleType:
    """One of the two modules that need nothing from the rest of their package."""
    package = distribution("openai-whisper").locate_file("whisper")
    spec = PathFinder.find_spec(f"{__name__}.{name}", [str(package)])
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
