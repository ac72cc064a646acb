"""Freezing speech, a split and models under a name, so that every entry is scored the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np

from vbe.boards.benchmarks import Benchmark, check_name, get_benchmark
from vbe.boards.models import available_models
from vbe.boards.packs import emotions_of, with_plain_names, write_labels, write_pack
from vbe.boards.secret import with_secret
from vbe.corpus.opening import Location, open_training, opened
from vbe.corpus.speech import Corpus
from vbe.db import boards as queries
from vbe.errors import InputError
from vbe.limits import DEFAULT_WER_LIMIT, DESKTOP
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import writing
from vbe.tracks import privacy, purification, semi_informed
from vbe.tracks.outcome import Outcome, fingerprint
from vbe.tracks.split import LEAST_SECRET, labels_of


def freeze_privacy(
    name: str,
    original: Location,
    *,
    train: Location | Sequence[Location] = (),
    wer_limit: float = DEFAULT_WER_LIMIT,
    origin: str = "",
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
) -> Benchmark:
    """Entrants will anonymise `original`, and `train` too if given, for the semi-informed attack.

    `origin` credits the speech in the board's description.
    """
    check_new(name, wer_limit)
    if 0 < settings.seed < LEAST_SECRET:
        progress.note("A seed under 19 digits could be guessed, so the split gets a secret one.")
    outcome = Outcome("privacy", "audio", with_secret(settings), progress)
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
        return _freeze(name, outcome, privacy.DEFAULT_FEATURES, wer_limit, parts, {"pack": parts}, origin)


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
    check_name(name)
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
    origin: str = "",
) -> Benchmark:
    settings, missing = available_models(outcome, defaults, parts["speech"])
    models, split = outcome.provenance["models"], outcome.provenance["split"]["fingerprint"]
    audio = [
        (u.id, u.speaker, u.text, u.digest)
        for pack in packs.values()
        for c in pack.values()
        for u in c.utterances
    ]
    rules = [(outcome.track, split, wer_limit, settings.seed)]
    weights = [(card["name"], card["revision"], card["recipe"]) for card in models.values()]
    description = parts["speech"].describe() + (
        f"; for training, {parts['train'].describe()}" if "train" in parts else ""
    )
    benchmark = Benchmark(
        name=name,
        track=outcome.track,
        fingerprint=fingerprint([*rules, *weights, *audio, *emotions_of(parts).items()]),
        created=datetime.now(UTC),
        synthetic=outcome.provenance["synthetic"],
        description=f"{description} ({origin})" if origin else description,
        wer_limit=wer_limit,
        split=split,
        settings=asdict(settings),
        models=models,
        missing=missing,
    )
    write_labels(benchmark.folder / "labels.json", parts)
    for pack, contents in packs.items():
        write_pack(benchmark.folder / f"{pack}.zip", contents, outcome.progress)
    with writing() as connection:
        queries.insert_benchmark(connection, asdict(benchmark))
    return get_benchmark(name)
