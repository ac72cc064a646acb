"""The rules that an entry must meet to be ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vbe.boards.benchmarks import Benchmark
from vbe.corpus.speech import Corpus
from vbe.db import boards as queries
from vbe.errors import InputError, VbeError
from vbe.metrics.row import Metric
from vbe.progress import SILENT
from vbe.store.database import reading
from vbe.store.runs import get_run
from vbe.tracks.cautions import APART, told_apart
from vbe.tracks.evidence import Split, Transcripts, Vectors
from vbe.tracks.outcome import Key, Outcome
from vbe.tracks.utility import load_utility, score_utility

PROCESSED = {"privacy": "anonymised", "purification": "purified"}
# A few utterances swapped for noise would buy privacy and still pass the WER limit.
LOST_LIMIT = 0.2
LOST_ERRORS = 0.8  # the share of its words that a lost utterance has wrong
TRAINING_SAMPLE = 40
# How far another inference engine may move the figures for the benchmark's own speech.
ENGINE_TOLERANCE = {"wer": 0.003, "mos": 0.02, "identification_rate": 0.01}


def require_all(corpus: Corpus, wanted: Mapping[str, str]) -> None:
    if missing := sorted(set(wanted) - {u.id for u in corpus.utterances}):
        named = [
            next(
                (f"{name} ({item.reason})" for item in corpus.left_out if name in item.name),
                f"{name} (missing)",
            )
            for name in missing[:5]
        ]
        raise InputError(
            f"The entry is not ranked, because {len(missing)} of the pack's {len(wanted)} utterances are "
            f"missing or unusable, such as {'; '.join(named)}. Process every file in every folder of the "
            "pack, keep its name, and submit again."
        )


def refusal(
    frozen: Benchmark, outcome: Outcome, corpora: Mapping[str, Corpus], training: Mapping[str, Corpus]
) -> str | None:
    """Why a scored entry is not ranked. `training` holds its training speech, if any, before and after."""
    return (
        _wrong_words(frozen, outcome.evidence.get(Transcripts, PROCESSED[frozen.track]))
        or (_uneven(outcome) if frozen.track == "privacy" else _copied(corpora))
        or (_poor_training(frozen, outcome, corpora, training) if training else None)
        or _not_comparable(frozen, outcome)
    )


def _wrong_words(frozen: Benchmark, heard: Transcripts) -> str | None:
    wer = heard.errors.sum() / max(heard.words.sum(), 1)
    if wer > frozen.wer_limit:
        return (
            f"Its word error rate is {wer:.1%}, over this benchmark's limit of {frozen.wer_limit:.0%}: the "
            "audio is noise, other words, or too damaged to understand."
        )
    lost = np.mean(heard.errors >= LOST_ERRORS * np.maximum(heard.words, 1))
    if lost > LOST_LIMIT:
        return f"The words are lost in {lost:.0%} of its utterances, over the limit of {LOST_LIMIT:.0%}."
    return None


def _uneven(outcome: Outcome) -> str | None:
    """The split is no secret, and references unlike the inputs would blind the informed attackers."""
    split = outcome.evidence.get(Split)
    for (feature, version), vectors in outcome.evidence.all(Vectors).items():
        if (
            version != "original"
            and (apart := told_apart(vectors, split, split.role == "reference")) >= APART
        ):
            return (
                f"Its reference utterances were processed unlike the rest: {feature} tells them apart in "
                f"{apart:.0%} of utterances. Process every file the same way."
            )
    return None


def _poor_training(
    frozen: Benchmark, outcome: Outcome, corpora: Mapping[str, Corpus], training: Mapping[str, Corpus]
) -> str | None:
    """Training speech that is untouched, or noise, would disarm the semi-informed attacker."""

    def unchanged(versions: Mapping[str, Corpus]) -> float:
        before, after = (corpus.utterances for corpus in versions.values())
        return float(np.mean([a.digest == b.digest for a, b in zip(before, after, strict=True)]))

    if unchanged(training) > unchanged(corpora) + 0.1:
        return "Its training speech was left unprocessed. Process every file the same way."
    # Any change to the audio changes the seed, so an entrant cannot know which files will be heard.
    seed = int(outcome.provenance["data"]["training"]["fingerprint"], 16)
    trial = Outcome(
        "privacy",
        "audio",
        replace(outcome.settings, utility="wer", utility_subset=TRAINING_SAMPLE, seed=seed),
        SILENT,
    )
    speech = {version: corpus.utterances for version, corpus in training.items()}
    score_utility(trial, load_utility(trial, speech), speech)
    wer = trial.figures[Key(trial.evidence.get(Transcripts, "anonymised").model, "anonymised", "all", "wer")]
    if ((wer.value if wer.low is None else wer.low) or 0) > frozen.wer_limit:
        return "Its training speech is over the WER limit. Process every file the same way."
    return None


def _copied(corpora: Mapping[str, Corpus]) -> str | None:
    clean, protected, purified = ({u.digest for u in corpus.utterances} for corpus in corpora.values())
    if copies := len(purified & (clean - protected)):
        return f"{copies} of its files are the clean recordings themselves, not purified ones."
    return None


def _not_comparable(frozen: Benchmark, outcome: Outcome) -> str | None:
    """A later release or another machine must not move an entry against those already on the board."""
    models, remedy = outcome.provenance["models"], "The host must freeze a new benchmark."
    if outcome.provenance["split"]["fingerprint"] != frozen.split:
        raise VbeError(f"The benchmark's files no longer give its frozen split. {remedy}")
    for name, card in frozen.models.items():
        if any(models.get(name, {}).get(field) != card[field] for field in ("revision", "recipe")):
            return f"The model {name} has changed since the benchmark was frozen. {remedy}"
    with reading() as connection:
        first_id = queries.first_entry(connection, frozen.name)
    if first_id is None or (first := get_run(first_id)).provenance["models"] == models:
        return None
    if moved := _moved(first.metrics, outcome):
        return (
            f"This server's inference engine gives another {moved.metric} for the benchmark's own speech "
            f"({moved.feature}) than the one that scored the board. {remedy}"
        )
    return None


def _moved(earlier: Sequence[Metric], outcome: Outcome) -> Metric | None:
    for row in earlier:
        if row.scenario in ("original", "clean") and row.metric in ENGINE_TOLERANCE:
            now = outcome.figures[Key(row.feature, row.scenario, row.subset, row.metric)]
            if abs((now.value or 0) - (row.value or 0)) > ENGINE_TOLERANCE[row.metric]:
                return row
    return None
