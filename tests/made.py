"""Small inputs that tests make for themselves."""

import shutil
import subprocess
import sys

import numpy as np

from vbe.sample import SPEECH


def vectors(noise=1.0, speakers=10, each=9, seed=0):
    """Speakers whose vectors scatter around their own centres; more noise is more private."""
    centres = np.random.default_rng(99).normal(size=(speakers, 16))
    own = np.repeat(np.arange(speakers), each)
    embedding = centres[own] + noise * np.random.default_rng(seed).normal(size=(len(own), 16))
    return {
        "utterance": np.array([f"{s:03}_u{at % each}" for at, s in enumerate(own)]),
        "speaker": np.array([f"{s:03}" for s in own]),
        "embedding": embedding.astype("f4"),
    }


def vectors_file(path, **choices):
    np.savez(path, **vectors(**choices))
    return path


def voices(folder, speakers=4, each=4):
    """A part of the bundled sample."""
    for source in sorted(path for path in SPEECH.iterdir() if path.is_dir())[:speakers]:
        (folder / source.name).mkdir(parents=True)
        for file in sorted(source.iterdir())[:each]:
            shutil.copy(file, folder / source.name)
    for name in ("text", "spk2gender"):
        shutil.copy(SPEECH / name, folder)
    return folder


def cli(*arguments, **options):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "vbe", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
