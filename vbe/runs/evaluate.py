"""The one road: open the inputs, evaluate a track, store the run. Every front door leads here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vbe.corpus.reading import open_speech
from vbe.corpus.records import TrialList
from vbe.corpus.speech import Corpus
from vbe.corpus.supplied.embeddings import read_embeddings
from vbe.corpus.supplied.scores import read_scores, read_verifier_scores
from vbe.corpus.trials import read_list_genders, read_trial_lists
from vbe.corpus.voiceprivacy import open_tree
from vbe.errors import InputError
from vbe.limits import Limits
from vbe.progress import SILENT, Progress
from vbe.runs.run import Run
from vbe.runs.storage import database
from vbe.runs.store import MAX_NAME, PRIVATE, Filing, checked_name, save
from vbe.tracks import privacy, purification, supplied
from vbe.tracks.purification import ThresholdChoice
from vbe.tracks.settings import DEFAULTS, Settings

Source = str | Path


def evaluate_privacy(
    anonymised: Source,
    *,
    original: Source | None = None,
    lists: Source | None = None,
    train: Source | Sequence[Source] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Evaluate anonymised speech.

    `original` adds the original and ignorant scenarios, `lists` takes EER from VoicePrivacy trial lists, and
    `train` (other speakers, anonymised the same way) adds the semi-informed scenario.
    """
    name, limits = begin(name, anonymised), filing.limits
    trials, genders = _read_lists(lists, limits)
    sources = {"original": original, "anonymised": anonymised}
    with (
        opened(sources, settings, limits, progress, privacy.listed_speakers(trials)) as corpora,
        open_training(train, settings, limits, progress) as training,
    ):
        outcome = privacy.evaluate_speech(corpora, trials, training, settings, progress, genders)
    return save(outcome, name, filing)


def evaluate_voiceprivacy(
    data: Source,
    suffix: str,
    *,
    partition: str = "test",
    train: Source | Sequence[Source] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Evaluate the system with this suffix, such as `_mcadams`, in a VoicePrivacy `data` folder."""
    name, limits = begin(name, suffix.strip("_")), filing.limits
    with (
        open_tree(path_of(data), suffix, partition=partition, limits=limits, progress=progress) as tree,
        open_training(train, settings, limits, progress) as training,
    ):
        outcome = privacy.evaluate_speech(*tree, training, settings, progress)
    return save(outcome, name, filing)


def evaluate_embeddings(
    embeddings: Source,
    *,
    original: Source | None = None,
    lists: Source | None = None,
    scenario: str = "lazy-informed",
    distance: str = "cosine",
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Evaluate your own attacker's vectors. `scenario` says which attacker it is."""
    name, limits = begin(name, embeddings), filing.limits
    trials, genders = _read_lists(lists, limits)
    known = privacy.listed_speakers(trials)
    given, untouched = (
        read_embeddings(path_of(one), speakers=settings.speakers, known=known, limits=limits) if one else None
        for one in (embeddings, original)
    )
    assert given
    outcome = supplied.evaluate_vectors(
        given, untouched, trials, genders, scenario, distance, settings, progress
    )
    return save(outcome, name, filing)


def evaluate_scores(
    scores: Source,
    *,
    lists: Source | None = None,
    scenario: str = "lazy-informed",
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Evaluate your own attacker's scores: a table, or VoicePrivacy `scores` with the trials in `lists`."""
    name = begin(name, scores)
    tables = read_scores(path_of(scores), trials=path_of(lists) if lists else None, limits=filing.limits)
    if lists and "all" in tables:
        raise InputError("A table of scores is its own list of trials: leave the lists out.")
    return save(supplied.evaluate_score_tables(tables, scenario, settings, progress), name, filing)


def evaluate_purification(
    clean: Source,
    protected: Source,
    purified: Source,
    *,
    enrol: Source | None = None,
    threshold: ThresholdChoice = None,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """Evaluate a purifier against a protection.

    `threshold` is a number for the one verifier, a number for each by name, or "paper". Without it, each
    verifier's is calibrated on clean speech.
    """
    name, limits = begin(name, purified), filing.limits
    sources = {"clean": clean, "protected": protected, "purified": purified}
    with (
        opened(sources, settings, limits, progress) as corpora,
        opened({"enrolment": enrol}, settings, limits, progress) as other,
    ):
        outcome = purification.evaluate_speech(corpora, other.get("enrolment"), threshold, settings, progress)
    return save(outcome, name, filing)


def evaluate_purification_scores(
    scores: Source,
    threshold: float | str,
    *,
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Run:
    """ARR from a table of your own verifier's protected and purified scores."""
    name, cut = begin(name, scores), purification.number(threshold)
    table = read_verifier_scores(path_of(scores), filing.limits)
    return save(supplied.evaluate_verifier_scores(table, cut, settings, progress), name, filing)


def begin(name: str | None, source: Source) -> str:
    """The run's name. The store is opened now, so that a fault in it does not surface after hours of work."""
    database()
    return checked_name(name or path_of(source).resolve().name[:MAX_NAME] or "unnamed")


def path_of(source: Source) -> Path:
    if not str(source):
        raise InputError("A path is empty: name a folder or a file.")
    return Path(source).expanduser()


@contextmanager
def opened(
    sources: Mapping[str, Source | None],
    settings: Settings,
    limits: Limits,
    progress: Progress,
    known: Mapping[str, str] | None = None,
) -> Iterator[dict[str, Corpus]]:
    """Those versions of the speech that were given, checked and paired."""
    given = {version: path_of(source) for version, source in sources.items() if source is not None}
    if not given:
        yield {}
        return
    with open_speech(
        given, speakers=settings.speakers, known=known, limits=limits, progress=progress
    ) as found:
        yield found


@contextmanager
def open_training(
    train: Source | Sequence[Source], settings: Settings, limits: Limits, progress: Progress
) -> Iterator[Corpus | None]:
    """One or several folders of training speech as one corpus."""
    with ExitStack() as stack:
        parts = [
            stack.enter_context(opened({"training": source}, settings, limits, progress))["training"]
            for source in ([train] if isinstance(train, str | Path) else train)
        ]
        distinct = {u.digest: u for part in parts for u in part.utterances}
        utterances = tuple(sorted(distinct.values(), key=lambda u: (u.id, u.digest)))
        left_out = tuple(item for part in parts for item in part.left_out)
        genders = {speaker: gender for part in parts for speaker, gender in part.genders.items()}
        yield Corpus(parts[0].root, parts[0].layout, utterances, genders, left_out) if parts else None


def _read_lists(lists: Source | None, limits: Limits) -> tuple[dict[str, TrialList], dict[str, str]]:
    if lists is None:
        return {}, {}
    return read_trial_lists(path_of(lists), limits), read_list_genders(path_of(lists), limits)
