"""Where a run's excerpts lie. This is kept beside the database, so no export, bundle or snapshot has it."""

import json
import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance
from vbe.files import replacing
from vbe.home import private_folder
from vbe.tracks.excerpts import Clip, Excerpt, digest
from vbe.tracks.outcome import fingerprint


def keep(uid: str, excerpts: Sequence[Excerpt]) -> None:
    """A run is worth more than its excerpts, so it is stored even if they cannot be."""
    try:
        folder = _folder(uid)
        folder.mkdir()
        listed = [
            {
                **vars(excerpt),
                "versions": {
                    version: _stored(clip, folder / f"{at}-{version}.flac")
                    for version, clip in excerpt.versions.items()
                },
            }
            for at, excerpt in enumerate(excerpts)
        ]
        with replacing(folder / "excerpts.json") as scratch:
            scratch.write_text(json.dumps(listed))
    except OSError as error:
        logging.warning("The run's page will have nothing to listen to: %s", error)


def kept(uid: str) -> list[Excerpt]:
    folder = _folder(uid)
    try:
        listed = json.loads((folder / "excerpts.json").read_text())
    except FileNotFoundError, ValueError:  # a power cut may leave it empty
        return []
    return [
        Excerpt(**one | {"versions": {name: _clip(own, folder) for name, own in one["versions"].items()}})
        for one in listed
    ]


def keep_only(uids: Iterable[str]) -> None:
    """Call this in a transaction, as `keep` is, or a run that is being stored would be taken for gone."""
    wanted = {_name(uid) for uid in uids}
    for folder in private_folder("listening").iterdir():
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)


def _stored(clip: Clip, file: Path) -> dict[str, Any]:
    if clip.copy is None:
        return asdict(clip.utterance) | {"path": str(clip.utterance.path)}
    file.write_bytes(clip.copy)
    copy = Utterance(clip.utterance.id, clip.utterance.speaker, file, text=clip.utterance.text)
    copy = replace(copy, seconds=clip.utterance.seconds, digest=digest(load_audio(copy)))
    return asdict(copy) | {"path": file.name}  # relative, so that VBE_HOME can move


def _clip(stored: dict[str, Any], folder: Path) -> Clip:
    return Clip(Utterance(**stored | {"path": folder / stored["path"]}))


def _folder(uid: str) -> Path:
    return private_folder("listening") / _name(uid)


def _name(uid: str) -> str:
    """An imported run's uid may be any text."""
    return fingerprint([[uid]])
