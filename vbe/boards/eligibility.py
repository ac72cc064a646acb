"""The rules that an entry must meet to be ranked."""

from collections.abc import Mapping

import numpy as np

from vbe.boards.benchmarks import Benchmark
from vbe.boards.hearing import Heard
from vbe.corpus.speech import Corpus
from vbe.errors import InputError
from vbe.tracks.cautions import APART, told_apart
from vbe.tracks.evidence import Split, Transcripts, Vectors
from vbe.tracks.outcome import Outcome

_ENOUGH_SPEAKERS = 12  # with fewer, chance alone tells two sets apart too often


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


def wrong_words(frozen: Benchmark, outcome: Outcome) -> str | None:
    """The limit is on what the entry adds, since hard speech has errors that are not its doing."""
    heard = outcome.evidence.all(Transcripts)
    before, after = (_wer(heard.get((version,))) for version in frozen.versions)
    if after - before <= frozen.wer_limit:
        return None
    return (
        f"Its word error rate is {after:.1%}, against {before:.1%} for the untouched pack, and this "
        f"benchmark allows {100 * frozen.wer_limit:g} points more: the audio is noise, other words, or too "
        "damaged to understand."
    )


def copies_refused(heard: Heard) -> str | None:
    if 2 * heard.copies <= heard.total:
        return None
    return f"{heard.copies} of its files were made from the clean recordings, not from the protected ones."


def uneven(outcome: Outcome) -> str | None:
    """In case the split has got out: references unlike the inputs would blind the informed attackers."""
    split = outcome.evidence.get(Split)
    if outcome.track != "privacy" or len(np.unique(split.speaker)) < _ENOUGH_SPEAKERS:
        return None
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


def _wer(heard: Transcripts | None) -> float:
    """With no transcripts, the untouched speech is itself the reference."""
    return heard.errors.sum() / max(heard.words.sum(), 1) if heard else 0
