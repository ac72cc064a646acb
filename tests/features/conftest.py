import hashlib

import numpy as np
import pytest
import soundfile

from vbe.baselines.anonymisers.mcadams import anonymise
from vbe.corpus.audio import load_audio
from vbe.corpus.speech import Utterance


@pytest.fixture(scope="session")
def spoken(data):
    """Checked utterances, one by each of the 40 speakers."""
    return [
        Utterance(
            file.stem,
            file.stem.split("-")[0],
            file,
            seconds=soundfile.info(file).duration,
            digest=hashlib.sha256(file.read_bytes()).hexdigest(),
        )
        for file in sorted((data / "eval").rglob("*.flac"))[::24]
    ]


@pytest.fixture(scope="session")
def varied_waves(parity_files):
    """Six clips as they are, real if possible; then anonymised, quiet, very short, long and synthetic."""
    real, sample = parity_files
    files = [*(real or sample)[:6], *sample[-2:]]
    *plain, one, other = (load_audio(Utterance("", "", file)) for file in files)
    anonymised = anonymise(plain[0], np.random.default_rng(0))
    return [
        *plain,
        anonymised,
        plain[1] / 100,
        plain[2][12_000:24_000],
        np.concatenate(plain[:4]),
        one,
        other,
    ]
