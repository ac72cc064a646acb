"""Any number of anonymisers on the utterances that they share, with one split."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from vbe.corpus.opening import Location, open_training, opened
from vbe.corpus.speech import Corpus, LeftOut
from vbe.errors import InputError
from vbe.evaluate import read_lists
from vbe.models.extraction import sharing_own_results
from vbe.progress import SILENT, Progress
from vbe.settings import DEFAULTS, Settings
from vbe.store.runs import PRIVATE, Filing, get_evidence
from vbe.studies.ledger import Ledger, audio_of, default_name
from vbe.studies.systems import Systems, output_of, parse
from vbe.studies.table import ORIGINAL, Study, table_runs
from vbe.tracks import privacy, semi_informed
from vbe.tracks.evidence import Split
from vbe.tracks.models import load_features
from vbe.tracks.outcome import Outcome, fingerprint
from vbe.tracks.split import labels_of
from vbe.tracks.utility import load_utility


def study(
    systems: Systems,
    *,
    original: Location,
    lists: Location | None = None,
    train: Location | Sequence[Location] = (),
    name: str | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = SILENT,
    filing: Filing = PRIVATE,
) -> Study:
    """Evaluate each system, and the original speech under the same attack. Each is stored as a run.

    A system is a folder, a baseline's name, a function, or a `Sweep`; a mapping also names them. `train` is
    other speakers' original speech, which each system anonymises for the semi-informed attack. The same call
    resumes, and more systems under the same `name` extend the study.
    """
    chosen, limits = parse(systems), filing.limits
    names = [system.name for system in chosen]
    if not chosen or ORIGINAL in names:
        raise InputError(f"Name at least one system, and call none of them {ORIGINAL}.")
    if settings.transcripts:
        raise InputError("A study transcribes each system itself: leave --transcripts out.")
    if train and (folders := [system.name for system in chosen if isinstance(system.source, Path)]):
        raise InputError(
            f"--train is anonymised by each system, which the folder {folders[0]} cannot do: evaluate it "
            "with vbe privacy --train, and join the runs with vbe runs table."
        )
    ledger = Ledger(name or default_name(names), filing)
    trials, genders = read_lists(lists, limits)
    with ExitStack() as stack:
        stack.enter_context(sharing_own_results())
        known = privacy.listed_speakers(trials)
        [whole] = stack.enter_context(
            opened({"original": original}, settings.speakers, limits, progress, known)
        ).values()
        training = stack.enter_context(open_training(train, settings.speakers, limits, progress))
        trial = Outcome("privacy", "audio", settings, SILENT)  # any fault shows before speech is made
        planned = privacy.plan(trial, labels_of(whole), {}, trials)
        load_features(trial, privacy.DEFAULT_FEATURES)
        utility = load_utility(trial, {"original": whole.utterances, "anonymised": whole.utterances})
        if training:
            semi_informed.check_training(training, whole.utterances)
        whole = _only(whole, planned.utterance.tolist())

        made = partial(output_of, version="anonymised", seed=settings.seed, limits=limits, progress=progress)
        # Folders first, since a fault in one is quick to find.
        in_order = sorted(chosen, key=lambda system: not isinstance(system.source, Path))
        outputs = {system.name: stack.enter_context(made(system, whole)) for system in in_order}
        shared, left_out = _shared(whole, outputs, ledger)
        reference = replace(_only(whole, shared), left_out=(*whole.left_out, *left_out))
        listed = fingerprint(column for one in trials.values() for column in vars(one).values())
        ledger.settle([ORIGINAL, *names], trial, audio_of(reference, training), listed)

        evaluate = partial(
            privacy.evaluate_speech, lists=trials, settings=settings, progress=progress, genders=genders
        )
        progress.note(f"Evaluating {ORIGINAL}.")
        measured = [name for name, measure in utility.items() if not measure.needs_untouched]
        alone = partial(evaluate, {"anonymised": reference}, training=training)
        if len(measured) < len(utility):
            alone = partial(alone, settings=replace(settings, utility=measured))
        ledger.run(ORIGINAL, audio_of(reference), alone)
        for system in chosen:
            progress.note(f"Evaluating {system.name}.")
            corpora = {"original": reference, "anonymised": _only(outputs[system.name], shared)}
            with made(system, training) if training else nullcontext() as taught:
                audio = audio_of(corpora["anonymised"], taught)
                ledger.run(
                    system.name, audio, partial(evaluate, corpora, training=taught), sweep=system.sweep
                )
    return table_runs(ledger.run_ids, name=ledger.name)


def _shared(whole: Corpus, outputs: dict[str, Corpus], ledger: Ledger) -> tuple[set[str], list[LeftOut]]:
    """The utterances that every system has, and why each other one is left out."""
    wanted, held = (
        {u.id for u in whole.utterances},
        {name: {u.id for u in own.utterances} for name, own in outputs.items()},
    )
    reasons = {one: f"{name} has no usable version" for name, ids in held.items() for one in wanted - ids}
    if staying := [run for name, run in ledger.earlier.items() if name not in (*outputs, ORIGINAL)]:
        earlier = set(get_evidence(staying[0].id, embeddings=False).get(Split).utterance.tolist())
        if lacking := sorted(earlier & reasons.keys()):
            raise InputError(
                f"The study {ledger.name} has {len(lacking)} utterances, such as {lacking[0]}, of which "
                f"{reasons[lacking[0]]}: add them, or name all of its systems again."
            )
        reasons |= dict.fromkeys(wanted - earlier, "the study's earlier systems lack it")
    if 2 * len(reasons) > len(wanted):
        worst = min(held, key=lambda name: len(held[name]))
        raise InputError(
            f"The systems share only {len(wanted) - len(reasons)} of the {len(wanted)} utterances ({worst} "
            f"has {len(held[worst])}): complete them, or give just those as the original speech."
        )
    return wanted - reasons.keys(), [LeftOut(*item) for item in sorted(reasons.items())]


def _only(corpus: Corpus, ids: Collection[str]) -> Corpus:
    kept = set(ids)
    return replace(corpus, utterances=tuple(u for u in corpus.utterances if u.id in kept))
