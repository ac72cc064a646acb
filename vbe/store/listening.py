"""Hearing a run's excerpts: only on the owner's own machine, and only while the audio is what was scored."""

import numpy as np

from vbe.corpus.audio import load_audio
from vbe.corpus.decoding import Unusable
from vbe.corpus.speech import Utterance
from vbe.errors import InputError, NotAllowed
from vbe.store import clips
from vbe.store.runs import HOST, Visitor, get_run
from vbe.tracks.excerpts import Excerpt, digest


def may_listen(visitor: Visitor) -> bool:
    """A host who signs in to a public app has a name, and is not at the machine."""
    return visitor == HOST


def get_excerpts(run_id: int, visitor: Visitor) -> list[Excerpt]:
    if not may_listen(visitor):
        raise NotAllowed("A public app plays no audio.")
    return clips.kept(get_run(run_id, visitor).uid)


def get_wave(run_id: int, excerpt: int, version: str, visitor: Visitor) -> np.ndarray:
    versions = {at: one.versions for at, one in enumerate(get_excerpts(run_id, visitor))}.get(excerpt, {})
    if version not in versions:
        raise InputError(f"Run {run_id} has no such excerpt.")
    return checked_wave(versions[version].utterance)


def checked_wave(utterance: Utterance) -> np.ndarray:
    try:
        if not utterance.path.is_file():
            raise InputError(f"This audio has been moved or deleted: put it back at {utterance.path}.")
        wave = load_audio(utterance)
    except (Unusable, OSError) as error:
        raise InputError(f"{utterance.path} can no longer be read as audio.") from error
    if digest(wave) != utterance.digest:
        raise InputError(f"{utterance.path} has changed since the run, so it is not played.")
    return wave
