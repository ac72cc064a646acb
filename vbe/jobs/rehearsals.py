"""Each action's own readers and checks, up to its first model.

Each function takes what was given so far. Once nothing is missing, it returns the job's likely seconds.
"""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from vbe import evaluate
from vbe.baselines.purifiers import PURIFIERS
from vbe.boards.benchmarks import get_benchmark
from vbe.boards.eligibility import require_all
from vbe.boards.packs import PackLabels
from vbe.corpus.records import TrialList
from vbe.corpus.speech import Corpus
from vbe.corpus.supplied.embeddings import read_embeddings
from vbe.corpus.supplied.scores import read_verifier_scores
from vbe.corpus.voiceprivacy import PARTITIONS, open_tree
from vbe.jobs.creation import checked_limit
from vbe.jobs.estimate import processing_seconds, scoring_seconds
from vbe.jobs.inspection import Inspection
from vbe.jobs.study import systems_of
from vbe.progress import SILENT
from vbe.settings import Settings
from vbe.store.records import Run
from vbe.store.runs import Filing
from vbe.studies.systems import anonymisers_in, output_of
from vbe.tracks import privacy, purification, semi_informed
from vbe.tracks.split import labels_of

Lists = Mapping[str, TrialList]


def _privacy(look: Inspection) -> float:
    lists = _lists(look)
    corpora = look.speech("original", "anonymised", known=privacy.listed_speakers(lists))
    return _ranked(look, [*corpora][-1] if corpora else "", corpora, lists)


def _voiceprivacy(look: Inspection) -> float:
    if "data" not in look.files or "suffix" not in look.options:
        return 0
    with look.about("data"):
        tree = look.stack.enter_context(
            open_tree(Path(look.files["data"]), look.options["suffix"], look.limits)
        )
        parts = tree.parts([look.options["partition"]] if "partition" in look.options else PARTITIONS)
        sets = {f"{part.dataset} {part.partition}": tree.speech(part) for part in parts}
    described = {
        name: look.described("anonymised", one["anonymised"], len(one) > 1) for name, (one, _) in sets.items()
    }
    look.findings.found["data"] = "; ".join(f"{name}: {text}" for name, text in described.items())
    return sum(_ranked(look, "data", *one) for one in sets.values())


def _study(look: Inspection) -> float:
    with look.about("baselines"):
        anonymisers_in(look.options.get("baselines", ""))
    lists = _lists(look)
    corpora = look.speech("original", known=privacy.listed_speakers(lists))
    each = _ranked(look, "original", corpora, lists)
    with look.about("systems"):
        systems = systems_of(
            look.files.get("systems"), look.options.get("baselines", ""), look.limits.confined
        )
        counts, seconds = [], each * (1 + len(systems))
        for system in systems if corpora else ():
            if isinstance(system.source, Path):
                limits = look.limits.share(len(systems)) if look.limits.confined else look.limits
                with output_of(system, corpora["original"], "anonymised", 0, limits, SILENT) as made:
                    counts.append(f"{system.name}: {len(made.utterances)} pairs")
            else:
                seconds += processing_seconds([str(system.source)], corpora["original"].seconds)
    look.findings.found |= {"systems": "; ".join(counts)} if counts else {}
    return seconds if systems else 0


def _lists(look: Inspection) -> Lists:
    with look.about("lists"):
        lists, _ = evaluate.read_lists(look.files.get("lists"), look.limits)
    if lists:
        look.findings.found["lists"] = ", ".join(f"{k}: {len(v.utterance)} trials" for k, v in lists.items())
    return lists


def _ranked(look: Inspection, key: str, corpora: Mapping[str, Corpus], lists: Lists) -> float:
    training = look.speech("train").get("train")
    if not corpora:
        return 0
    judged = [*corpora.values()][-1]
    with look.about("lists" if "lists" in look.files else key):
        privacy.plan(look.outcome("privacy"), labels_of(judged), {}, lists)
    if training:
        with look.about("train"):
            semi_informed.check_training(training, judged.utterances)
    heard = sum(corpus.seconds for corpus in corpora.values())
    return scoring_seconds(
        look.settings, privacy.DEFAULT_FEATURES, heard, training.seconds if training else 0
    )


def _verified(look: Inspection) -> float:
    corpora, enrol = look.speech("clean", "protected", "purified"), look.speech("enrol").get("enrol")
    if "clean" not in corpora:
        return 0
    threshold = look.options.get("threshold")
    with look.about("enrol"):
        purification.plan(look.outcome("purification"), corpora["clean"], enrol, calibrate=threshold is None)
    with look.about("threshold"):
        purification.check(corpora["clean"], enrol, threshold, look.settings)
    clean = corpora["clean"].seconds
    tested = clean if enrol else clean / 2
    rest = (enrol.seconds if enrol else clean / 2) / 2
    if "purified" in corpora:
        return scoring_seconds(look.settings, purification.DEFAULT_VERIFIERS, 3 * tested, rest)
    scoring = scoring_seconds(
        look.settings, purification.DEFAULT_VERIFIERS, (2 + len(PURIFIERS)) * tested, rest
    )
    return scoring + processing_seconds(list(PURIFIERS), clean)


def _entry(look: Inspection) -> float:
    if "benchmark" not in look.options:
        return 0
    frozen = get_benchmark(look.options["benchmark"])
    wanted = PackLabels(frozen.folder / "labels.json").speakers("speech", "train")
    if not (given := look.speech("audio", known=wanted).get("audio")):
        return 0
    with look.about("audio"):
        require_all(given, wanted)
    look.findings.found["audio"] = f"all {len(wanted)} of the pack's utterances"
    return scoring_seconds(Settings(**frozen.settings), (), given.seconds, given.seconds)


def _embeddings(look: Inspection) -> float:
    known = privacy.listed_speakers(_lists(look))
    for key in (key for key in ("embeddings", "original", "train") if key in look.files):
        with look.about(key):
            one = read_embeddings(
                Path(look.files[key]), speakers=look.settings.speakers, known=known, limits=look.limits
            )
        count, length = one.embedding.shape
        look.findings.found[key] = f"{len({*one.speaker})} speakers, {count} vectors of length {length}"
    return _rehearsed(look, evaluate.evaluate_embeddings, "embeddings")


def _scores(look: Inspection) -> float:
    return _rehearsed(look, evaluate.evaluate_scores, "scores")


def _purification_scores(look: Inspection) -> float:
    if "scores" in look.files:
        with look.about("scores"):
            table = read_verifier_scores(Path(look.files["scores"]), look.limits)
        look.findings.found["scores"] = f"{len(table.utterance)} utterances"
    if "threshold" not in look.options:
        return 0
    with look.about("threshold"):
        purification.number(look.options["threshold"])
    return _rehearsed(look, evaluate.evaluate_purification_scores, "scores")


def _rehearsed(look: Inspection, function: Callable[..., Run], key: str) -> float:
    """Some faults show only in the figures. With no audio, the whole evaluation is quick enough."""
    if key not in look.files:
        return 0
    began, filing = time.monotonic(), Filing("visitor" if look.limits.confined else None)
    with look.about(*look.files, key):
        run = function(
            **look.files, **look.options, settings=look.settings, progress=look, filing=filing, store=False
        )
    found = (about["found"] for about in run.provenance["data"].values())
    look.findings.found.setdefault(key, "; ".join(found))
    return time.monotonic() - began


def _benchmark(inspect: Callable[[Inspection], float]) -> Callable[[Inspection], float]:
    def freezing(look: Inspection) -> float:
        with look.about("wer_limit"):
            checked_limit(look.options.get("wer_limit"))
        inspect(look)
        return 0  # its baselines take far longer, and are a job of their own

    return freezing


REHEARSALS = {
    "privacy": _privacy,
    "voiceprivacy": _voiceprivacy,
    "study": _study,
    "embeddings": _embeddings,
    "scores": _scores,
    "purification": _verified,
    "purifiers": _verified,
    "purification-scores": _purification_scores,
    "entry": _entry,
    "librispeech": _benchmark(lambda _: 0),
    "privacy-benchmark": _benchmark(_privacy),
    "purification-benchmark": _benchmark(_verified),
}
