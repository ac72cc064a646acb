"""A VoicePrivacy `data/` folder as the challenge's toolkit leaves it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vbe.corpus.discovery.search import Found, NoAudio, find
from vbe.corpus.discovery.sidecars import merge, read_genders, read_map, read_speakers
from vbe.corpus.reading import prepare
from vbe.corpus.records import TrialList
from vbe.corpus.source import Source, open_source
from vbe.corpus.speech import Corpus, Utterance
from vbe.corpus.trials import enrolment_name, read_trial_list
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits
from vbe.progress import SILENT, Progress


@contextmanager
def open_tree(
    data: Path, suffix: str, *, partition: str = "test", limits: Limits = DESKTOP, progress: Progress = SILENT
) -> Iterator[tuple[dict[str, Corpus], dict[str, TrialList]]]:
    """One system's enrolment and trial sets, pooled as "anonymised", and its trial lists.

    The same sets without the suffix are "original", if their audio is there.
    """
    with open_source(data, limits) as source:
        if source.allows(inner := source.root / "data") and inner.is_dir():
            source = replace(source, path=inner)
        suffix = suffix if suffix.startswith(("_", "-")) else f"_{suffix}"
        trial_sets = _trial_sets(source, suffix, partition, progress)
        sets = sorted({*trial_sets, *map(enrolment_name, trial_sets)})
        for name in sets:
            if not _is_folder(source, name + suffix):
                raise InputError(f"{source.name()} has no folder {name}{suffix}; anonymise {name} as well.")

        # An anonymised folder may hold only audio, so lists come from the original's where that exists.
        listed = {name: source.root / (name if _is_folder(source, name) else name + suffix) for name in sets}
        lists = {
            name: read_trial_list(source, listed[name], listed[enrolment_name(name)]) for name in trial_sets
        }
        known: dict[str, str] = {}
        genders: dict[str, str] = {}
        for folder in listed.values():
            merge(known, read_speakers(source, folder), source.name(folder), "speaker")
            genders |= read_genders(replace(source, path=folder))

        anonymised = _pool(source, [name + suffix for name in sets], genders)
        versions = {"anonymised": anonymised}
        if all(_is_folder(source, name) for name in sets):
            try:
                versions = {"original": _pool(source, sets, genders), **versions}
            except NoAudio:
                progress.note("The original audio was not found, so only the anonymised speech is evaluated.")
            else:
                _refuse_shared_files(versions["original"], anonymised, source, suffix)
            versions["anonymised"] = _with_texts(anonymised, source, [listed[name] for name in sets])
        yield prepare(versions, None, known, limits, progress), lists


def _trial_sets(source: Source, suffix: str, partition: str, progress: Progress) -> list[str]:
    """Those that the system anonymised, with their counterparts for the other gender."""
    form = re.compile(rf"(\w+?_{re.escape(partition)}_trials(?:_f|_m|_mixed|_all)?(?:_common)?)(_.*|-.*)?")
    found = [match for path in source.siblings(source.root / "any") if (match := form.fullmatch(path.name))]
    originals = {match[1] for match in found if not match[2]}
    done = {match[1] for match in found if match[2] == suffix}
    if not done:
        others = sorted({match[2] for match in found if match[2]})
        remedy = f"choose from {', '.join(others)}" if others else "give the toolkit's data folder"
        raise InputError(f"{source.name()} has no folder like libri_{partition}_trials_f{suffix}; {remedy}.")

    def either_gender(name: str) -> str:
        return re.sub(r"_[fm](?![a-z])", "", name)

    sets = done | {name for name in originals if either_gender(name) in set(map(either_gender, done))}
    for name in sorted(originals - sets):
        progress.note(f"{name} has no folder with the suffix {suffix}, so it is not evaluated.")
    return sorted(sets)


def _pool(source: Source, names: Sequence[str], genders: dict[str, str]) -> Found:
    parts = [find(replace(source, path=source.root / name)) for name in names]
    # The mixed trials repeat the utterances of the gendered ones, which a system anonymises anew.
    pooled: dict[str, list[Utterance]] = {}
    for part in parts:
        own: dict[str, list[Utterance]] = {}
        for utterance in part.corpus.utterances:
            own.setdefault(utterance.id, []).append(utterance)
        pooled = own | pooled
    corpus = Corpus(
        source.root,
        "VoicePrivacy",
        tuple(utterance for key in sorted(pooled) for utterance in pooled[key]),
        genders,
        tuple(entry for part in parts for entry in part.corpus.left_out),
    )
    unusable = tuple(entry for part in parts for entry in part.unusable)
    return replace(parts[0], name=source.name(), corpus=corpus, unusable=unusable)


def _with_texts(found: Found, source: Source, folders: Sequence[Path]) -> Found:
    paths = filter(source.holds, (folder / "text" for folder in folders))
    texts = {key: text for path in paths for key, text in read_map(source, path).items()}
    utterances = tuple(replace(u, text=texts.get(u.id, u.text)) for u in found.corpus.utterances)
    return replace(found, corpus=replace(found.corpus, utterances=utterances))


def _refuse_shared_files(original: Found, anonymised: Found, source: Source, suffix: str) -> None:
    if shared := {u.path for u in original.corpus.utterances} & {
        u.path for u in anonymised.corpus.utterances
    }:
        raise InputError(
            f"{source.name()}: a wav.scp in the {suffix} folders names the original audio "
            f"({source.name(min(shared))}); put the anonymised files in each folder's wav folder."
        )


def _is_folder(source: Source, name: str) -> bool:
    return source.allows(source.root / name) and (source.root / name).is_dir()
