"""Roughly how long a job takes with nothing cached, from the speeds in docs/performance.md."""

from collections.abc import Sequence

from vbe.cores import cores
from vbe.settings import Settings

# Seconds of speech in a second of one core. Whisper's are those of its small model.
_SPEEDS = {
    "wer": 11,
    "mos": 250,
    "ecapa": 80,
    "xvector": 400,
    "dvector": 550,
    "f0": 450,
    "formants": 300,
    "excitation": 270,
    "encoder": 350,
    "wavlm": 20,
    "emotion": 20,
    "convert": 17,
    "respeak": 9,
    "bridge": 130,
}
_OTHER_SPEED = 200
_STARTING_SECONDS = 10
_SECONDS_AN_UTTERANCE = 12  # in all its versions


def scoring_seconds(settings: Settings, defaults: Sequence[str], judged: float, training: float) -> float:
    """For so many seconds of speech, all versions together. Training speech is embedded twice."""
    features = [str(spec).partition("=")[0] for spec in settings.feature_specs or defaults]
    utility = ("wer", "mos") if settings.utility is None else settings.utility
    rated = (
        min(judged, _SECONDS_AN_UTTERANCE * settings.utility_subset) if settings.utility_subset else judged
    )
    attack = processing_seconds(features, judged + 2 * training)
    return _STARTING_SECONDS + attack + processing_seconds(utility, rated)


def processing_seconds(names: Sequence[str], speech: float) -> float:
    return sum(speech / _SPEEDS.get(name, _OTHER_SPEED) for name in names) / cores()
