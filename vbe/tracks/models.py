"""Loading the features of a run, and running them over its speech."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from vbe.errors import ModelUnavailable
from vbe.features.base import Feature
from vbe.features.registry import load_feature
from vbe.models.base import Extractor
from vbe.models.extraction import extract
from vbe.models.specs import without_folders
from vbe.tracks.evidence import Vectors
from vbe.tracks.outcome import Outcome
from vbe.tracks.strongest import WORDS
from vbe.utility.base import Speech


def load_features(outcome: Outcome, defaults: Sequence[str]) -> dict[str, Feature]:
    settings = outcome.settings
    features: dict[str, Feature] = {}
    for spec in settings.feature_specs or defaults:
        if spec == WORDS and outcome.track == "privacy":  # it comes from transcripts
            continue
        make = partial(load_feature, spec, settings.device)
        if feature := outcome.load(without_folders(spec), make, named=settings.features is not None):
            features[feature.card.name] = feature
            for warning in feature.warnings:
                outcome.warn(f"{feature.card.name}: {warning}")
    if not features and outcome.unavailable:
        raise ModelUnavailable(" ".join(outcome.unavailable.values()))
    return features


def run_model(outcome: Outcome, model: Extractor, speech: Speech) -> dict[str, list[np.ndarray]]:
    """All versions go through as one stage, so that its time estimate covers the model's whole work."""
    utterances = [utterance for version in speech.values() for utterance in version]
    results = iter(extract(model, utterances, outcome.progress, cluster=outcome.settings.cluster))
    return {version: [next(results) for _ in own] for version, own in speech.items()}


def embed(outcome: Outcome, feature: Feature, speech: Speech) -> dict[str, Vectors]:
    return {
        version: Vectors(
            np.array([u.id for u in speech[version]]),
            np.stack(results),
            feature.distance,
            np.array([u.seconds for u in speech[version]]),
        )
        for version, results in run_model(outcome, feature, speech).items()
    }
