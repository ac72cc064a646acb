"""The systems of a study: folders, baselines and the user's functions, and the speech that each gives."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from vbe import __version__
from vbe.baselines.anonymisers import ANONYMISERS
from vbe.baselines.registry import BASELINES, WITH_SOURCE, check_choice, split_source
from vbe.baselines.writing import write_corpus
from vbe.cache import Cache
from vbe.corpus.opening import opened, path_of
from vbe.corpus.speech import TAGS, Corpus
from vbe.errors import InputError
from vbe.files import sha256
from vbe.limits import DESKTOP, Limits
from vbe.models.device import fastest_precision
from vbe.models.libraries import library_versions
from vbe.models.specs import CODE, Spec, name_of, without_folders
from vbe.progress import Progress
from vbe.store.runs import MAX_NAME, checked_name
from vbe.tracks.outcome import fingerprint

MAX_SYSTEMS = 200


@dataclass(frozen=True)
class Sweep:
    """A baseline or a function, once for each value of one of its keyword parameters."""

    system: Spec
    parameter: str
    values: Sequence[Any]


@dataclass(frozen=True)
class System:
    name: str
    source: Spec | Path  # a Path holds its output
    options: Mapping[str, Any] = field(default_factory=dict)
    family: str = ""  # the name that the systems of one sweep share

    @property
    def sweep(self) -> list[object]:
        """The family, the parameter and its value, as a run records them. Empty outside a sweep."""
        plain = ((key, v if isinstance(v, int | float) else str(v)) for key, v in self.options.items())
        return [part for pair in plain for part in (self.family, *pair)]


Named = Spec | Path | Sweep | System
Systems = Named | Sequence[Named] | Mapping[str, Named]


def parse(given: Systems) -> list[System]:
    """In text, `NAME=` may go before a system, and `@parameter=value,value` after it."""
    named: list[tuple[str, Any]]
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        named = [("", one) for one in (given if isinstance(given, list | tuple) else [given])]
    systems = [system for name, one in named for system in _expanded(name, one)]
    if len(systems) > MAX_SYSTEMS:
        raise InputError(
            f"A study takes {MAX_SYSTEMS} systems at a time, not {len(systems)}: add the rest later."
        )
    names = [system.name for system in systems]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two systems are called {twice[0]}: name each, as in first=SYSTEM.")
    return systems


def anonymisers_in(text: str) -> list[System]:
    """Baselines and their sweeps, between spaces. No word is taken for a path or for code."""
    systems = []
    for word in re.sub(r",\s+(?=[-+.\d])", ",", text.lower()).split():
        name, _, sweep = word.strip(",;").partition("@")
        if name not in ANONYMISERS:
            raise InputError(f"There is no anonymiser called {name!r}: use {', '.join(ANONYMISERS)}.")
        parameter, _, values = sweep.partition("=")
        swept = Sweep(name, parameter, [_value(one) for one in values.split(",")])
        systems += _expanded("", swept if sweep else System(name, name))
    return systems


def _expanded(name: str, given: Any) -> list[System]:
    if isinstance(given, System):
        return [given]
    if isinstance(given, str) and not _exists(given):
        if (sourced := split_source(given))[0] in WITH_SOURCE and sourced[1]:
            return [System(checked_name(name or without_folders(given)), given)]
        if (labelled := re.fullmatch(r"([^=@/\\]+)=(.+)", given)) and not name:
            return _expanded(*labelled.groups())
        if swept := re.fullmatch(r"(.+)@(\w+)=(.+)", given):
            given = Sweep(swept[1], swept[2], [_value(one) for one in swept[3].split(",")])
    if not isinstance(given, Sweep):
        source = _source(given)
        return [System(checked_name(name or _name(source)), source)]
    source = given.system if given.system in list(BASELINES) else _source(given.system)
    if isinstance(source, Path) or not len(given.values):
        raise InputError(
            f"A sweep of {_name(source)} needs a baseline or a function, and at least one value."
        )
    family = name or _name(source)
    options = [{given.parameter: v.item() if isinstance(v, np.generic) else v} for v in given.values]
    for one in options if source in list(BASELINES) else ():
        check_choice(source, **one)
    return [
        System(checked_name(f"{family} {given.parameter}={one[given.parameter]}"), source, one, family)
        for one in options
    ]


def _source(given: Any) -> Spec | Path:
    """A folder comes before a baseline of the same name, since the user made it."""
    if callable(given):
        return given
    if _exists(given):
        return path_of(given)
    if isinstance(given, str) and (given in BASELINES or CODE.fullmatch(given)):
        return given
    raise InputError(
        f"{given} is no folder, baseline or function: give a path, one of {', '.join(BASELINES)}, or "
        "file.py:name."
    )


def _exists(name: str | Path) -> bool:
    with suppress(OSError, RuntimeError):  # too long for a path, or no such user
        return path_of(name).exists()
    return False


def _name(source: Spec | Path) -> str:
    if isinstance(source, Path):
        return re.sub(r"\.(zip|tar(\.\w+)?|tgz)$", "", source.resolve().name)[:MAX_NAME]
    return name_of(source) if callable(source) else source.rpartition(":")[2]


def _value(text: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text.strip()


@contextmanager
def output_of(
    system: System, given: Corpus, version: str, seed: int, limits: Limits, progress: Progress
) -> Iterator[Corpus]:
    """The system's version of the given speech, checked, and labelled as that speech is."""
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(system.source, Path):
            folder = system.source
        elif isinstance(system.source, str) and system.source in BASELINES:
            folder, limits = _from_baseline(system.source, system.options, given, seed, progress), DESKTOP
        else:
            folder = Path(scratch) / "out"
            write_corpus(system.source, given, folder, seed=seed, progress=progress, options=system.options)
        labels = {u.id: u for u in given.utterances}
        known = {name: u.speaker for name, u in labels.items()}
        with opened({version: folder}, None, limits, progress, known) as found:
            own = [u for u in found[version].utterances if u.id in labels]
            if not own:
                raise InputError(
                    f"{system.name} has none of the utterances, such as {min(labels)}: keep their names."
                )
            kept = ("recording", "text", *TAGS)
            utterances = (replace(u, **{name: getattr(labels[u.id], name) for name in kept}) for u in own)
            yield replace(found[version], utterances=tuple(utterances), genders=given.genders)


def _from_baseline(
    name: str, options: Mapping[str, Any], given: Corpus, seed: int, progress: Progress
) -> Path:
    """Kept in the cache, so that a study resumes without making it again."""
    package = Path(__file__).parents[1] / "baselines"
    code = [sha256(file) for file in sorted(package.rglob("*.*")) if file.suffix != ".pyc"]
    recipe = name, options, seed, __version__, library_versions(), fastest_precision("cpu"), *code
    folder = Cache("systems").place(
        fingerprint([recipe, *((u.id, u.speaker, u.digest) for u in given.utterances)])
    )
    unfinished = folder.with_suffix(".unfinished")
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            write_corpus(name, given, unfinished, seed=seed, progress=progress, options=options)
            unfinished.rename(folder)
    return folder
