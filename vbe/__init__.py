"""An evaluation bench for voice privacy. The public names are listed in `vbe.api`."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Voices are personal data: no library may report on its use. These are read at import time.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

if TYPE_CHECKING:
    from vbe.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The API is imported on first use, so that `vbe --help` and the worker start quickly."""
        if name.startswith("_") or find_spec(f"vbe.{name}") or name not in import_module("vbe.api").__all__:
            raise AttributeError(f"module 'vbe' has no attribute {name!r}")
        return getattr(import_module("vbe.api"), name)
