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
    return Vectors(np.array([u.id for u in utterances]), unit(used).astype(np.float16), "cosine")
