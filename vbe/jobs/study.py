"""A study of uploaded systems and baselines. Nothing here names a path or code."""

from dataclasses import replace
from pathlib import Path

from vbe.corpus.archives import is_archive
from vbe.errors import InputError
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.store.runs import Filing
from vbe.studies.anonymisers import study
from vbe.studies.systems import System, anonymisers_in, parse

VISITOR_SYSTEMS = 10


def study_uploads(
    original: str,
    systems: str | None = None,
    lists: str | None = None,
    baselines: str = "",
    *,
    name: str,
    settings: Settings,
    progress: Progress,
    filing: Filing,
) -> None:
    """`systems` is one archive, or a folder with an archive or a subfolder for each system."""
    chosen = systems_of(systems, baselines, bool(filing.owner))
    if filing.owner:  # so that a study costs the server no more than any other job
        filing = replace(filing, shares=max(1, len(chosen)))
    study(
        chosen, original=original, lists=lists, name=name, settings=settings, progress=progress, filing=filing
    )


def systems_of(systems: str | None, baselines: str, for_visitor: bool) -> list[System]:
    chosen = parse([*(_within(Path(systems)) if systems else ()), *anonymisers_in(baselines)])
    if for_visitor and len(chosen) > VISITOR_SYSTEMS:
        raise InputError(f"A study here takes {VISITOR_SYSTEMS} systems at a time, not {len(chosen)}.")
    return chosen


def _within(place: Path) -> list[Path]:
    found = sorted(place.glob("[!.]*")) if place.is_dir() else [place]
    if odd := [one.name for one in found if not (one.is_dir() or is_archive(one))]:
        raise InputError(f"{odd[0]} is no system's speech: give one zip, tar or subfolder for each system.")
    return found
