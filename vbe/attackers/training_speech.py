"""What speech an attacker can be trained on."""

from collections import defaultdict
from collections.abc import Sequence

from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import InputError

LEAST_SPEAKERS = 4


def repeated_speakers(utterances: Sequence[Utterance]) -> list[str]:
    """Those with two different utterances or more. Only they can be enrolled and then tested."""
    heard = defaultdict(set)
    for utterance in utterances:
        heard[utterance.speaker].add(utterance.digest)
    return sorted(speaker for speaker, digests in heard.items() if len(digests) > 1)


def check_training(training: Corpus) -> None:
    require_speakers(len(repeated_speakers(training.utterances)))


def require_speakers(repeated: int) -> None:
    if repeated < LEAST_SPEAKERS:
        raise InputError(
            f"The training speech has {repeated} speakers with two utterances or more, and the attack needs "
            f"{LEAST_SPEAKERS} to learn how one voice varies: add speech, if possible 40 speakers or more."
        )
