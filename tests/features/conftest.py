import hashlib

import numpy as np
import pytest
import soundfile

from vbe.baselines.mcadams import anonymise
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
def varied_waves(spoken):
    """Real speech: six clips as they are, then anonymised, quiet, very short and long."""
    plain = [soundfile.read(utterance.path, dtype="float32")[0] for utterance in spoken[:6]]
    anonymised = anonymise(plain[0], np.random.default_rng(0))
    return [*plain, anonymised, plain[1] / 100, plain[2][12_000:24_000], np.concatenate(plain[:4])]


@pytest.fixture(params=["fastest", "float32"])
def least_cosine(request, monkeypatch):
    """The tolerance, on this machine's fast path and then on that of Arm and older processors."""
    if request.param == "fastest":
        return 0.999
    monkeypatch.setenv("VBE_FLOAT32", "1")
    return 0.99999
