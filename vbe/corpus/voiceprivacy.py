"""A VoicePrivacy `data/` folder as the challenge's toolkit leaves it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vbe.corpus.discovery.search import Found, NoAudio, find
from vbe.corpus.discovery.sidecars import merge, read_genders, read_map, read_speakers
from vbe.corpus.reading import prepare
from vbe.corpus.records import TrialList
from vbe.corpus.source import Source, open_source
from vbe.corpus.speech import TAGS, Corpus, Utterance
from vbe.corpus.trials import enrolment_name, read_trial_list
from vbe.errors import InputError
from vbe.limits import DESKTOP, Limits
from vbe.progress import SILENT, Progress

PARTITIONS = ("test", "dev")
_TRIAL_SET = r"((\w+?)_({})_trials(?:_f|_m|_mixed|_all)?(?:_common)?)([_-].*)?"
_EMOTION_SET = r"(iemocap|emodata\w*?)_{}"


@dataclass(frozen=True)
class Part:
    """What the challenge scores apart, such as the German test set."""

    dataset: str
    partition: str
    trial_sets: tuple[str, ...]


@contextmanager
def open_tree(
    data: Path, suffix: str, limits: Limits = DESKTOP, progress: Progress = SILENT
) -> Iterator[Tree]:
    with open_source(data, limits) as source:
        if source.allows(inner := source.root / "data") and inner.is_dir():
            source = replace(source, path=inner)
        yield Tree(source, suffix if suffix.startswith(("_", "-")) else f"_{suffix}", limits, progress)


@dataclass(frozen=True)
class Tree:
    """One system's folders have its suffix. The same without it are the original speech."""

    source: Source
    suffix: str
    limits: Limits
    progress: Progress

    def parts(self, partitions: Sequence[str] = PARTITIONS) -> list[Part]:
        """The trial sets that the system anonymised, with their counterparts for the other gender."""
        form = _TRIAL_SET.format("|".join(map(re.escape, partitions)))
        found = [match for name in self._folders() if (match := re.fullmatch(form, name))]
        done = {_either_gender(match[1]) for match in found if match[4] == self.suffix}
        if not done:
            others = sorted({match[4] for match in found if match[4]})
            remedy = f"choose from {', '.join(others)}" if others else "give the toolkit's data folder"
            raise InputError(
                f"{self.source.name()} has no folder like libri_{partitions[0]}_trials_f{self.suffix}; "
                f"{remedy}."
            )
        sets: dict[tuple[int, str], set[str]] = defaultdict(set)
        for match in (match for match in found if match[4] in (None, self.suffix)):
            if _either_gender(match[1]) in done:
                sets[partitions.index(match[3]), match[2]].add(match[1])
            else:
                self.progress.note(
                    f"{match[1]} has no folder with the suffix {self.suffix}, so it is not evaluated."
                )
        return [Part(name, partitions[at], tuple(sorted(sets[at, name]))) for at, name in sorted(sets)]

    def speech(self, part: Part) -> tuple[dict[str, Corpus], dict[str, TrialList]]:
        """Its enrolment and trial speech together, in each version that is there, and its trial lists."""
        sets = sorted({*part.trial_sets, *map(enrolment_name, part.trial_sets)})
        for name in sets:
            if not self._has(name + self.suffix):
                raise InputError(
                    f"{self.source.name()} has no folder {name}{self.suffix}; anonymise {name} as well."
                )
        lists = {
            name: read_trial_list(self.source, self._lists(name), self._lists(enrolment_name(name)))
            for name in part.trial_sets
        }
        return self._versions(sets), lists

    def emotional_speech(self, partition: str) -> dict[str, dict[str, Corpus]]:
        """The versions of the set that has emotion labels, by its name, if the system anonymised one."""
        form = _EMOTION_SET.format(re.escape(partition)) + re.escape(self.suffix)
        names = [one.removesuffix(self.suffix) for one in self._folders() if re.fullmatch(form, one, re.I)]
        return {name: self._versions([name]) for name in names}

    def _versions(self, sets: Sequence[str]) -> dict[str, Corpus]:
        source, listed = self.source, [self._lists(name) for name in sets]
        known: dict[str, str] = {}
        genders: dict[str, str] = {}
        for folder in listed:
            merge(known, read_speakers(source, folder), source.name(folder), "speaker")
            genders |= read_genders(replace(source, path=folder))

        anonymised = _pool(source, [name + self.suffix for name in sets], genders)
        versions = {"anonymised": _with_labels(anonymised, source, listed)}
        if all(map(self._has, sets)):
            try:
                versions = {"original": _pool(source, sets, genders), **versions}
            except NoAudio:
                self.progress.note(
                    "The original audio was not found, so only the anonymised speech is evaluated."
                )
            else:
                _refuse_shared_files(versions["original"], anonymised, source, self.suffix)
        return prepare(versions, None, known, self.limits, self.progress)

    def _lists(self, name: str) -> Path:
        """An anonymised folder may hold only audio, so lists come from the original's where that exists."""
        return self.source.root / (name if self._has(name) else name + self.suffix)

    def _folders(self) -> list[str]:
        return sorted(path.name for path in self.source.siblings(self.source.root / "any"))

    def _has(self, name: str) -> bool:
        return self.source.allows(folder := self.source.root / name) and folder.is_dir()


def _either_gender(name: str) -> str:
    return re.sub(r"_[fm](?![a-z])", "", name)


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


def _with_labels(found: Found, source: Source, folders: Sequence[Path]) -> Found:
    utterances = found.corpus.utterances
    for field, file in {"text": "text", "emotion": TAGS["emotion"]}.items():
        paths = filter(source.holds, (folder / file for folder in folders))
        labels: dict[str, Any] = {
            key: label for path in paths for key, label in read_map(source, path).items()
        }
        utterances = tuple(replace(u, **{field: labels[u.id]}) if u.id in labels else u for u in utterances)
    return replace(found, corpus=replace(found.corpus, utterances=utterances))


def _refuse_shared_files(original: Found, anonymised: Found, source: Source, suffix: str) -> None:
    if shared := {u.path for u in original.corpus.utterances} & {
        u.path for u in anonymised.corpus.utterances
    }:
        raise InputError(
            f"{source.name()}: a wav.scp in the {suffix} folders names the original audio "
            f"({source.name(min(shared))}); put the anonymised files in each folder's wav folder."
        )
