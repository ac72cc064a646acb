"""Every evaluation: open the inputs, evaluate a track, store the run. The CLI and the app call these.

With `store=False` the run is only returned, with the id 0, and the store is never opened.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from vbe.corpus.opening import Location, open_training, opened, path_of
from vbe.corpus.records import Embeddings, TrialList
from vbe.corpus.supplied.embeddings import read_embeddings
from vbe.corpus.supplied.scores import read_scores, read_verifier_scores
from vbe.corpus.trials import read_list_genders, read_trial_lists
from vbe.errors import InputError
from vbe.limits import Limits
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.database import database
from vbe.store.records import Run
from vbe.store.runs import MAX_NAME, PRIVATE, Filing, checked_name, save, unsaved
from vbe.tracks import privacy, purification, supplied
from vbe.tracks.outcome import Outcome
from vbe.tracks.purification import ThresholdChoice

Arrays = Mapping[str, ArrayLike]  # "utterance", "speaker" and "embedding", as in an .npz file


def evaluate_privacy(
    anonymised: Location,
    *,
    original: Location | None = None,
    lists: Location | None = None,
    train: Location | Sequence[Location] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """Evaluate anonymised speech.

    `original` adds the original and ignorant scenarios, `lists` takes EER from VoicePrivacy trial lists, and
    `train` (other speakers, anonymised the same way) adds the semi-informed scenario.
    """
    name, limits = begin(name, anonymised, store), filing.limits
    trials, genders = read_lists(lists, limits)
    sources = {"original": original, "anonymised": anonymised}
    with (
        opened(sources, settings.speakers, limits, progress, privacy.listed_speakers(trials)) as corpora,
        open_training(train, settings.speakers, limits, progress) as training,
    ):
        outcome = privacy.evaluate_speech(corpora, trials, training, settings, progress, genders)
    return _finish(outcome, name, filing, store)


def evaluate_embeddings(
    embeddings: Location | Arrays,
    *,
    original: Location | Arrays | None = None,
    lists: Location | None = None,
    train: Location | Arrays | Sequence[Location] = (),
    scenario: str = "lazy-informed",
    distance: str = "cosine",
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """Evaluate your own attacker's vectors. `scenario` says which attacker it is.

    `train` holds other speakers' vectors, anonymised the same way, and adds the semi-informed scenario.
    """
    name, limits = (
        begin(name, "vectors" if isinstance(embeddings, Mapping) else embeddings, store),
        filing.limits,
    )
    trials, genders = read_lists(lists, limits)
    known = privacy.listed_speakers(trials)

    def read(one: Location | Arrays) -> Embeddings:
        place = one if isinstance(one, Mapping) else path_of(one)
        return read_embeddings(place, speakers=settings.speakers, known=known, limits=limits)

    sets = [train] if isinstance(train, str | Path | Mapping) else train
    if len(sets) > 1:
        raise InputError("Give the training vectors as one file, or as one folder of files.")
    given, untouched, training = (
        read(embeddings),
        read(original) if original else None,
        read(sets[0]) if sets else None,
    )
    outcome = supplied.evaluate_vectors(
        given, untouched, training, trials, genders, scenario, distance, settings, progress
    )
    return _finish(outcome, name, filing, store)


def evaluate_scores(
    scores: Location,
    *,
    lists: Location | None = None,
    scenario: str = "lazy-informed",
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """Evaluate your own attacker's scores: a table, or VoicePrivacy `scores` with the trials in `lists`."""
    name = begin(name, scores, store)
    tables = read_scores(path_of(scores), trials=path_of(lists) if lists else None, limits=filing.limits)
    if lists and "all" in tables:
        raise InputError("A table of scores is its own list of trials: leave the lists out.")
    return _finish(supplied.evaluate_score_tables(tables, scenario, settings, progress), name, filing, store)


def evaluate_purification(
    clean: Location,
    protected: Location,
    purified: Location,
    *,
    enrol: Location | None = None,
    threshold: ThresholdChoice = None,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """Evaluate a purifier against a protection.

    `threshold` is a number for the one verifier, a number for each by name, or "paper". Without it, each
    verifier's is calibrated on clean speech.
    """
    name, limits = begin(name, purified, store), filing.limits
    sources = {"clean": clean, "protected": protected, "purified": purified}
    with (
        opened(sources, settings.speakers, limits, progress) as corpora,
        opened({"enrolment": enrol}, settings.speakers, limits, progress) as other,
    ):
        outcome = purification.evaluate_speech(corpora, other.get("enrolment"), threshold, settings, progress)
    outcome.provenance["protection"] = path_of(protected).resolve().name
    return _finish(outcome, name, filing, store)


def evaluate_purification_scores(
    scores: Location,
    threshold: float | str,
    *,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
    store: bool = True,
) -> Run:
    """ARR from a table of your own verifier's protected and purified scores."""
    name, cut = begin(name, scores, store), purification.number(threshold)
    table = read_verifier_scores(path_of(scores), filing.limits)
    return _finish(supplied.evaluate_verifier_scores(table, cut, settings, progress), name, filing, store)


def begin(name: str | None, source: Location, store: bool = True) -> str:
    """The run's name. The store is opened now, so that a fault in it does not surface after hours of work."""
    if store:
        database()
    return checked_name(name or path_of(source).resolve().name[:MAX_NAME] or "unnamed")


def _finish(outcome: Outcome, name: str, filing: Filing, store: bool) -> Run:
    return save(outcome, name, filing) if store else unsaved(outcome, name)


def read_lists(lists: Location | None, limits: Limits) -> tuple[dict[str, TrialList], dict[str, str]]:
    if lists is None:
        return {}, {}
    return read_trial_lists(path_of(lists), limits), read_list_genders(path_of(lists), limits)
