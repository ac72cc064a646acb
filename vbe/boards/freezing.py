"""Freezing speech, a split and models under a name, so that every entry is scored the same way."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np

from vbe.boards.benchmarks import Benchmark, get_benchmark, list_benchmarks
from vbe.boards.packs import with_plain_names, write_labels, write_pack
from vbe.corpus.opening import Location, open_training, opened
from vbe.corpus.speech import Corpus
from vbe.db import boards as queries
from vbe.errors import InputError, ModelUnavailable
from vbe.features.registry import FEATURES
from vbe.limits import DEFAULT_WER_LIMIT, DESKTOP
from vbe.models.own import lasting_spec
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import writing
from vbe.tracks import privacy, purification, semi_informed
from vbe.tracks.models import load_features
from vbe.tracks.outcome import Outcome, fingerprint
from vbe.tracks.split import labels_of
from vbe.tracks.utility import load_utility


def freeze_privacy(
    name: str,
    original: Location,
    *,
    train: Location | Sequence[Location] = (),
    wer_limit: float = DEFAULT_WER_LIMIT,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
) -> Benchmark:
    """Entrants will anonymise `original`, and `train` too if given, for the semi-informed attack."""
    check_new(name, wer_limit)
    outcome = Outcome("privacy", "audio", settings, progress)
    with (
        opened({"original": original}, settings.speakers, DESKTOP, progress) as given,
        open_training(train, settings.speakers, DESKTOP, progress) as training,
    ):
        parts = {"speech": with_plain_names(given["original"])}
        privacy.plan(outcome, labels_of(parts["speech"]), {}, {})
        if training:
            parts["train"] = with_plain_names(training)
            semi_informed.check_training(parts["train"], parts["speech"].utterances)
            if {u.id for u in parts["train"].utterances} & {u.id for u in parts["speech"].utterances}:
                raise InputError("The training and evaluated speech share file names: rename one set.")
        return _freeze(name, outcome, privacy.DEFAULT_FEATURES, wer_limit, parts, {"pack": parts})


def freeze_purification(
    name: str,
    clean: Location,
    protected: Location,
    *,
    enrol: Location | None = None,
    wer_limit: float = DEFAULT_WER_LIMIT,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
) -> Benchmark:
    """Entrants will purify the protected test speech. The clean speech stays with the host."""
    check_new(name, wer_limit)
    outcome = Outcome("purification", "audio", settings, progress)
    with (
        opened({"clean": clean, "protected": protected}, settings.speakers, DESKTOP, progress) as given,
        opened({"enrolment": enrol}, settings.speakers, DESKTOP, progress) as other,
    ):
        corpora = {version: with_plain_names(corpus) for version, corpus in (given | other).items()}
        split = purification.plan(outcome, corpora["clean"], corpora.get("enrolment"), calibrate=True)
        tested, aside = split.of("test")[0], split.utterance[split.role != "test"]
        parts = {
            "speech": _only(corpora["clean"], tested),
            "enrolment": _only(corpora.get("enrolment", corpora["clean"]), aside),
        }
        packs = {
            "pack": {"speech": _only(corpora["protected"], tested)},
            "clean": {"speech": parts["speech"]},
            "enrolment": {"enrolment": parts["enrolment"]},
        }
        return _freeze(name, outcome, purification.DEFAULT_VERIFIERS, wer_limit, parts, packs)


def check_new(name: str, wer_limit: float) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", name):
        raise InputError("A benchmark's name takes up to 60 lower-case letters, digits and dashes.")
    if name in {benchmark.name for benchmark in list_benchmarks()}:
        raise InputError(
            f"The benchmark {name} exists, and a frozen benchmark never changes: use another name."
        )
    if not 0 < wer_limit <= 1:
        raise InputError(f"The WER limit is a fraction, such as 0.3 for 30%, so it cannot be {wer_limit:g}.")


def _only(corpus: Corpus, ids: np.ndarray) -> Corpus:
    wanted = set(ids.tolist())
    return replace(corpus, utterances=tuple(u for u in corpus.utterances if u.id in wanted))


def _freeze(
    name: str,
    outcome: Outcome,
    defaults: Sequence[str],
    wer_limit: float,
    parts: Mapping[str, Corpus],
    packs: Mapping[str, Mapping[str, Corpus]],
) -> Benchmark:
    settings = _with_available_models(outcome, defaults, parts["speech"])
    models, split = outcome.provenance["models"], outcome.provenance["split"]["fingerprint"]
    audio = [
        (u.id, u.speaker, u.text, u.digest)
        for pack in packs.values()
        for c in pack.values()
        for u in c.utterances
    ]
    rules = [(outcome.track, split, wer_limit, settings.seed, settings.utility_subset)]
    weights = [(card["name"], card["revision"], card["recipe"]) for card in models.values()]
    description = parts["speech"].describe() + (
        f"; for training, {parts['train'].describe()}" if "train" in parts else ""
    )
    benchmark = Benchmark(
        name=name,
        track=outcome.track,
        fingerprint=fingerprint([*rules, *weights, *audio]),
        created=datetime.now(UTC),
        synthetic=outcome.provenance["synthetic"],
        description=description,
        wer_limit=wer_limit,
        split=split,
        settings=asdict(settings),
        models=models,
    )
    write_labels(benchmark.folder / "labels.json", parts)
    for pack, contents in packs.items():
        write_pack(benchmark.folder / f"{pack}.zip", contents, outcome.progress)
    with writing() as connection:
        queries.insert_benchmark(connection, asdict(benchmark))
    return get_benchmark(name)


def _with_available_models(outcome: Outcome, defaults: Sequence[str], speech: Corpus) -> Settings:
    """Settings that name each model there is now, so that no later entry meets other ones."""
    settings = outcome.settings
    if settings.utility_subset and not outcome.provenance["synthetic"]:
        raise InputError("A benchmark checks the words of every utterance, or the rest could be noise.")
    if settings.transcripts:
        raise InputError("A benchmark transcribes each entry itself: leave --transcripts out.")
    outcome.settings = settings = replace(
        settings,
        features=[spec if spec in tuple(FEATURES) else lasting_spec(spec) for spec in settings.feature_specs]
        or None,
        asr=None if settings.asr is None else lasting_spec(settings.asr),
    )
    load_features(outcome, defaults)
    utility = load_utility(outcome, {"untouched": speech.utterances, "entry": speech.utterances})
    if "wer" not in utility:
        needed, why = (
            "A benchmark needs WER, or noise would top its board.",
            outcome.unavailable.get("whisper"),
        )
        raise ModelUnavailable(f"{needed} {why}") if why else InputError(f"{needed} Keep wer in --utility.")
    return replace(
        settings,
        features=[spec for spec in settings.feature_specs or defaults if spec not in outcome.unavailable],
        utility=tuple(utility),
        whisper=settings.whisper and _lasting_whisper(settings.whisper, utility["wer"].card.source),
        nisqa=settings.nisqa and lasting_spec(settings.nisqa),
        speakers=None,
        device="auto",
        cluster=None,
    )


def _lasting_whisper(given: str, loaded: str) -> str:
    """A size means the hub's model, even beside a folder of that name."""
    return given if "/" in loaded else lasting_spec(given)
