import json

import numpy as np
import pytest
import soundfile


@pytest.fixture(scope="session")
def reference(data):
    return json.loads((data / "reference.json").read_text())


@pytest.fixture(scope="session")
def clips(data):
    """The waves behind the reference values, by utterance id."""
    files = sorted((data / "eval").rglob("*.flac"))[::12]
    return {file.stem: soundfile.read(file, dtype="float32")[0] for file in files}


@pytest.fixture(scope="session")
def said(data):
    lines = (line for file in (data / "eval").rglob("*.trans.txt") for line in file.read_text().splitlines())
    return dict(line.split(" ", 1) for line in lines)


@pytest.fixture(scope="session")
def join(clips):
    """Joins clips until they last some seconds, and gives their ids too."""

    def joined(seconds):
        ends = np.cumsum([len(wave) for wave in clips.values()])
        ids = list(clips)[: np.searchsorted(ends, seconds * 16_000) + 1]
        return ids, np.concatenate([clips[name] for name in ids])

    return joined
