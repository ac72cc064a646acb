"""A privacy benchmark's secret: the seed that decides which utterances are the attacker's references."""

import secrets
from dataclasses import replace

from vbe.settings import Settings
from vbe.tracks.split import LEAST_SECRET


def with_secret(settings: Settings) -> Settings:
    """A seed that is too large to guess is kept, so that a host can freeze the same benchmark again."""
    if settings.seed >= LEAST_SECRET:
        return settings
    return replace(settings, seed=LEAST_SECRET + secrets.randbits(62))
