"""Attacking an entry in each way of listening to it. The board goes by the way that discloses most."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from vbe.boards.exposure import exposed
from vbe.boards.handicap import handicapped
from vbe.boards.standing import Standing, standing
from vbe.corpus.speech import Corpus
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.tracks import privacy, purification
from vbe.tracks.outcome import Outcome

if TYPE_CHECKING:
    from vbe.boards.hearing.ways import Listening

Corpora = Mapping[str, Corpus]


def attack(
    corpora: Corpora,
    listening: Listening,
    other: Corpora,
    settings: Settings,
    progress: Progress,
) -> tuple[Outcome, Standing]:
    """Each way takes the place of the last of `corpora`. `other` is the enrolment or the training speech."""
    settings = replace(settings, utility=())  # which is measured on the files as they were sent
    *_, version = corpora
    found = []
    for way in listening.ways:
        heard = replace(corpora[version], utterances=tuple(way))
        outcome = _attacked({**corpora, version: heard}, other, settings, progress)
        found.append((outcome, place := standing(outcome)))
        if place.identified == 1:  # no way can disclose more
            break
    outcome, place = max(found, key=lambda one: one[1].score.value or 0)
    trained = [one.trained for _, one in found if one.trained is not None]
    place = replace(place, trained=max(trained, default=None))
    return outcome, handicapped(place, listening.noise_db, outcome)


def _attacked(corpora: Corpora, other: Corpora, settings: Settings, progress: Progress) -> Outcome:
    if "purified" in corpora:
        return purification.evaluate_speech(corpora, other["enrolment"], None, settings, progress)
    pairs = zip(*(corpus.utterances for corpus in corpora.values()), strict=True)
    expose = partial(exposed, [before.id for before, after in pairs if before.digest == after.digest])
    return privacy.evaluate_speech(corpora, {}, other.get("anonymised"), settings, progress, amend=expose)
