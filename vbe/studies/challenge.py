"""One system in a VoicePrivacy `data` folder: a run for each language's test set, and for its dev set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vbe.corpus.languages import language_of_set
from vbe.corpus.opening import Location, open_training, path_of
from vbe.corpus.speech import Corpus
from vbe.corpus.voiceprivacy import PARTITIONS, Part, Tree, open_tree
from vbe.errors import InputError
from vbe.evaluate import begin
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.records import Run
from vbe.store.runs import MAX_NAME, PRIVATE, Filing, save_all, unsaved
from vbe.tracks import privacy
from vbe.tracks.outcome import Outcome
from vbe.tracks.utility import Apart


def evaluate_challenge(
    data: Location,
    suffix: str,
    *,
    partition: str | None = None,
    train: Location | Sequence[Location] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> list[Run]:
    """Evaluate the system with this suffix, such as `_mcadams`, on every set that it anonymised.

    The test sets come first. `partition` keeps to "test" or "dev". All of the runs are stored, or none.
    """
    name = begin(name, suffix.strip("_"), store)
    with open_tree(path_of(data), suffix, filing.limits, progress) as tree:
        outcomes = _evaluate(tree, tree.parts([partition] if partition else PARTITIONS), train, settings)
    return _finish(outcomes, name, filing, store)


def evaluate_voiceprivacy(
    data: Location,
    suffix: str,
    *,
    partition: str = "test",
    dataset: str | None = None,
    train: Location | Sequence[Location] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """The same for one set. `dataset`, such as "libri" or "de", says which where the folder has several."""
    name = begin(name, suffix.strip("_"), store)
    with open_tree(path_of(data), suffix, filing.limits, progress) as tree:
        parts = tree.parts([partition])
        if len(chosen := [part for part in parts if dataset in (None, part.dataset)]) != 1:
            raise InputError(
                f"The sets {', '.join(part.dataset for part in parts)} are scored apart: name one as "
                "dataset, or call evaluate_challenge for them all."
            )
        return _finish(_evaluate(tree, chosen, train, settings), name, filing, store)[0]


def _evaluate(
    tree: Tree, parts: Sequence[Part], train: Location | Sequence[Location], settings: Settings
) -> dict[Part, Outcome]:
    if settings.transcripts and len(parts) > 1:
        raise InputError("--transcripts suits one set at a time: add --partition, or leave it out.")
    # Every set is checked first, so that a fault in the last does not surface after hours of work.
    speech = {part: tree.speech(part) for part in parts}
    wanted = settings.utility is None or "emotion" in settings.utility
    emotional = {
        partition: _apart(tree.emotional_speech(partition) if wanted else {}, parts)
        for partition in dict.fromkeys(part.partition for part in parts)
    }
    outcomes = {}
    with open_training(train, settings.speakers, tree.limits, tree.progress) as training:
        for part in parts:
            tree.progress.note(f"Evaluating {part.dataset} {part.partition}.")
            own = replace(settings, language=language_of_set(part.trial_sets[0]) or settings.language)
            outcomes[part] = outcome = privacy.evaluate_speech(
                *speech[part], training, own, tree.progress, apart=emotional[part.partition]
            )
            place = {"suffix": tree.suffix, "dataset": part.dataset, "partition": part.partition}
            outcome.provenance["challenge"] = place
    return outcomes


def _apart(sets: Mapping[str, Mapping[str, Corpus]], parts: Sequence[Part]) -> dict[str, Apart]:
    """Each track has an emotion set of its own, and one folder may hold both."""
    multilingual = any(language_of_set(part.trial_sets[0]) for part in parts)
    name = max(sets, key=lambda one: one.lower().startswith("emodata") == multilingual, default="")
    return {"emotion": Apart(name, sets[name])} if name else {}


def _finish(outcomes: Mapping[Part, Outcome], name: str, filing: Filing, store: bool) -> list[Run]:
    endings = [f" {part.dataset} {part.partition}" * (len(outcomes) > 1) for part in outcomes]
    named = {
        name[: MAX_NAME - len(end)] + end: one for end, one in zip(endings, outcomes.values(), strict=True)
    }
    if not store:
        return [unsaved(outcome, own) for own, outcome in named.items()]
    return save_all(named.items(), filing)
