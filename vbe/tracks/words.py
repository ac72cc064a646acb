"""The cue `words`: what people say, such as a book's vocabulary. No voice anonymiser hides it."""

import zlib
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from vbe.corpus.speech import Utterance
from vbe.metrics.similarity import unit
from vbe.tracks.evidence import Transcripts, Vectors
from vbe.tracks.models import run_model
from vbe.tracks.outcome import Outcome
from vbe.tracks.strongest import WORDS
from vbe.utility.recognisers import load_recogniser
from vbe.utility.words import normalise

BINS = 4096
LOG_COUNTS = np.linspace(0.5, 4.5, 9)


def word_vectors(outcome: Outcome, utterances: Sequence[Utterance]) -> Vectors | None:
    """From WER's transcripts. If those leave speech out, it is transcribed only when the cue is named."""
    settings, made = outcome.settings, outcome.evidence.all(Transcripts).get(("anonymised",))
    if made and len(made.utterance) == len(utterances) and WORDS in (settings.feature_specs or [WORDS]):
        texts = made.hypothesis.tolist()
    elif WORDS in settings.feature_specs:
        recogniser = load_recogniser(settings)
        outcome.provenance["models"].setdefault(recogniser.card.name, asdict(recogniser.card))
        [written] = run_model(outcome, recogniser, {"anonymised": utterances}).values()
        texts = [normalise(str(text), settings.language) for text in written]
    else:
        return None
    used = np.zeros((len(texts), BINS), bool)
    for row, text in zip(used, texts, strict=True):
        row[[zlib.crc32(word.encode()) % BINS for word in text.split()]] = True
    # How much is said counts here, as it is taken out of the voice's cues.
    amount = np.exp(-np.square(np.log1p([[len(text.split())] for text in texts]) - LOG_COUNTS) / 0.5)
    vectors = np.c_[unit(used), 0.3 * amount].astype(np.float16)
    return Vectors(np.array([u.id for u in utterances]), vectors, "cosine")
