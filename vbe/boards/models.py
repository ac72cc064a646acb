"""A benchmark's models: those that there are when it is frozen, and those that arrive late."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from vbe.boards.benchmarks import Benchmark
from vbe.corpus.speech import Corpus
from vbe.errors import InputError, ModelUnavailable
from vbe.features.registry import CUES, FEATURES, load_feature
from vbe.models.own import lasting_spec
from vbe.progress import Progress
from vbe.settings import Settings
from vbe.tracks.models import load_features
from vbe.tracks.outcome import Outcome
from vbe.tracks.utility import load_utility
from vbe.utility.base import measures


def available_models(outcome: Outcome, defaults: Sequence[str], speech: Corpus) -> tuple[Settings, list[str]]:
    """Settings that name each model there is now, so that no entry meets other ones; and what is missing."""
    settings = outcome.settings
    if settings.utility_subset:
        outcome.progress.note("A benchmark checks the words of every utterance, or the rest could be noise.")
    if settings.transcripts:
        raise InputError("A benchmark transcribes each entry itself: leave --transcripts out.")
    # The name of a feature or of a Whisper size means that model, even beside a folder of the same name.
    features = [spec if spec in tuple(CUES) else lasting_spec(spec) for spec in settings.feature_specs]
    outcome.settings = settings = replace(
        settings, features=features or None, asr=None if settings.asr is None else lasting_spec(settings.asr)
    )
    load_features(outcome, defaults)
    utility = load_utility(outcome, {"untouched": speech.utterances, "entry": speech.utterances})
    if "wer" not in utility:
        needed = "A benchmark needs WER, or noise would top its board."
        why = outcome.unavailable.get("whisper")
        raise ModelUnavailable(f"{needed} {why}") if why else InputError(f"{needed} Keep wer in --utility.")
    from_hub = "/" in utility["wer"].card.source
    frozen = replace(
        settings,
        features=[spec for spec in settings.feature_specs or defaults if spec not in outcome.unavailable],
        utility=tuple(utility),
        utility_subset=None,
        language=utility["wer"].about.get("language", settings.language),
        whisper=settings.whisper if from_hub or not settings.whisper else lasting_spec(settings.whisper),
        nisqa=settings.nisqa and lasting_spec(settings.nisqa),
        emotion=settings.emotion and lasting_spec(settings.emotion),
        speakers=None,
        device="auto",
        cluster=None,
    )
    return frozen, list(outcome.unavailable)


def with_late_models(frozen: Benchmark, progress: Progress, *, attackers: bool) -> Benchmark:
    """With those of its missing models that can now be had. A new attacker makes a new edition."""
    settings = Settings(**frozen.settings)
    outcome = Outcome(frozen.track, "audio", settings, progress)
    features = [
        name
        for name in frozen.missing
        if attackers and name in FEATURES and outcome.load(name, partial(load_feature, name), named=False)
    ]
    utility = [
        name
        for name, kind in measures().items()
        if kind.model_name in frozen.missing
        and outcome.load(kind.model_name, partial(kind, settings, {}), named=False)
    ]
    if not (arrived := outcome.provenance["models"]):
        return frozen
    settings = replace(
        settings, features=[*settings.feature_specs, *features], utility=[*(settings.utility or ()), *utility]
    )
    return replace(
        frozen,
        settings=asdict(settings),
        models=frozen.models | arrived,
        missing=[name for name in frozen.missing if name not in arrived],
        edition=frozen.edition + bool(features),
    )
