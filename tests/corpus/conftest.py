import numpy as np
import pytest
import soundfile

from vbe.corpus.reading import open_speech
from vbe.errors import InputError


def _tone(seed, seconds=0.4, rate=16_000):
    """A sound of its own for each seed, the same at every rate."""
    pitch = np.random.default_rng(list(str(seed).encode())).uniform(100, 900, 3)
    time = np.arange(round(seconds * rate))[:, None] / rate
    return (0.2 * np.sin(2 * np.pi * pitch * time).sum(axis=1)).astype(np.float32)


@pytest.fixture(scope="session")
def tone():
    return _tone


@pytest.fixture(scope="session")
def write():
    """Writes a sound under each name and the given text in each list, and returns the folder."""

    def write(folder, names=(), lists=None):
        for name in names.split() if isinstance(names, str) else names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / name, _tone(name), 16_000)
        for name, text in (lists or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return folder

    return write


@pytest.fixture(scope="session")
def read():
    """One corpus for one path, or a list of them for several."""

    def read(*paths, **options):
        with open_speech(dict(zip(("first", "second", "third"), paths, strict=False)), **options) as corpora:
            return corpora["first"] if len(paths) == 1 else list(corpora.values())

    return read


@pytest.fixture(scope="session")
def refusal():
    """The one line with which a call is refused."""

    def refusal(call, *arguments, **options):
        with pytest.raises(InputError) as caught:
            call(*arguments, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
