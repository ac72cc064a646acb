"""The user's own part, be it a function, a torch module or an ONNX file, as one function of a wave."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from vbe.errors import InputError, ModelUnavailable, VbeError
from vbe.models.base import ModelCard
from vbe.models.revision import onnx_revision, revision_of
from vbe.models.specs import CODE, Spec, from_anywhere, name_of, without_folders

Function = Callable[[np.ndarray], Any]

_loaded: set[str] = set()


def load_own(spec: Spec) -> tuple[Function, ModelCard]:
    source = without_folders(spec)
    if callable(spec):
        part, name = spec, source
    elif code := CODE.fullmatch(spec):
        part, name = _find(*code.groups()), code[2]
    else:
        path = _file(spec)
        return _onnx(path), ModelCard(path.stem, source, onnx_revision(path), "onnxruntime", "", "own")
    torch = sys.modules.get("torch")
    is_module = torch and isinstance(part, torch.nn.Module)
    card = ModelCard(name, source, revision_of(part), "torch" if is_module else "python", "", "own")
    return partial(_run_module, part) if is_module else part, card


def code_was_loaded() -> bool:
    """Whether this process has imported code of the user's, of which Python keeps its own copy."""
    return bool(_loaded)


def lasting_spec(spec: Spec) -> str:
    """A name by which another process, in another folder, finds the same model."""
    if isinstance(spec, str):
        if not (code := CODE.fullmatch(spec)) or code[1].endswith(".py"):
            return from_anywhere(spec)
        _find(*code.groups())
        module, name = sys.modules[code[1]], code[2]
    else:
        found = inspect.getmodule(spec)
        module, name = found or inspect, name_of(spec)
        # A script is run again to reach its function, so it must keep its own work under a main guard.
        script = module.__name__ == "__main__"
        unguarded = script and not (hasattr(module, "__file__") and "__main__" in inspect.getsource(module))
        if vars(module).get(name) is not spec or unguarded:
            raise InputError(
                f"A benchmark must find {name} again later: put it in a file, and name it as file.py:name."
            )
    return f"{module.__name__ if module.__package__ else Path(inspect.getfile(module)).resolve()}:{name}"


def as_numbers(result: Any, wanted: str) -> np.ndarray:
    """One row of float32, from an array, a list or a tensor that may have a batch axis of one."""
    values = np.squeeze(result.detach().float().cpu().numpy() if hasattr(result, "detach") else result)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "fiu":
        raise ValueError(f"it must return {wanted}, not {type(result).__name__} of shape {values.shape}")
    return values.astype(np.float32)  # a copy, in case the function fills one buffer again and again


@contextmanager
def blamed(name: str, doing: str) -> Iterator[None]:
    """A failure of the user's code, as one sentence that says where."""
    try:
        yield
    except VbeError:
        raise
    except (Exception, SystemExit) as error:
        ours = Path(__file__).parents[1]
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if Path(f.filename).is_file() and ours not in Path(f.filename).parents]
        theirs = [f for f in theirs if not f.filename.startswith((sys.prefix, sys.base_prefix))]
        where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
        raise InputError(f"{name} failed on {doing}{where}: {type(error).__name__}: {error}") from error


def _file(name: str) -> Path:
    if not (path := Path(name).expanduser().resolve()).is_file():
        raise InputError(f"There is no file {name}: check its path.")
    return path


def _find(place: str, name: str) -> Callable[..., Any]:
    """A file is run afresh each time, so that an edit always counts. It may import what lies beside it."""
    path = _file(place) if place.endswith(".py") else None
    if (folder := str(path.parent if path else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    _loaded.add(place)
    first, *rest = name.split(".")
    with blamed(without_folders(f"{place}:{name}"), "loading"):
        names = runpy.run_path(str(path)) if path else vars(import_module(place))
        part = reduce(getattr, rest, names.get(first))
    if not callable(part) or inspect.isclass(part):
        raise InputError(f"{place} has no function or torch module called {name}: check the name.")
    return part


def _run_module(module: Any, wave: np.ndarray) -> Any:
    """On a batch of one, on the module's own device. Its training mode is left as it was."""
    import torch

    weight = next(module.parameters(), torch.zeros(0))
    modes = {part: part.training for part in module.modules()}
    try:
        with torch.no_grad():
            return module.eval()(torch.from_numpy(wave)[None].to(weight))
    finally:
        for part, training in modes.items():
            part.training = training


def _onnx(path: Path) -> Function:
    try:
        import onnxruntime
    except ImportError as error:
        raise ModelUnavailable(f"{path.name} needs ONNX Runtime: pip install onnxruntime.") from error
    with blamed(path.name, "loading"):
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    given, *others = session.get_inputs()
    if others or (len(given.shape) > 2 and given.shape[1] != 1):
        raise InputError(
            f"{path.name} must take one input, the wave as (batch, samples): wrap any other model in a "
            "function."
        )
    shape = (*[1] * (len(given.shape) - 1), -1)
    return lambda wave: session.run(None, {given.name: wave.reshape(shape)})[0]
