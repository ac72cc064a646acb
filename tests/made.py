"""Small inputs that tests make for themselves."""

import http.server
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from functools import partial

import numpy as np
import soundfile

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


def real_voices(source, folder, speakers, each):
    """The shortest utterances of LibriSpeech's first readers of two chapters, half from either chapter."""
    readers = []
    for reader in sorted(path for path in source.iterdir() if path.is_dir()):
        chapters = [
            sorted(one.glob("*-*-*.*"), key=lambda f: f.stat().st_size) for one in sorted(reader.iterdir())
        ]
        if len(whole := [files[: each // 2] for files in chapters if 2 * len(files) >= each]) > 1:
            readers.append(whole[0] + whole[1])
    for file in (file for files in readers[:speakers] for file in files):
        (place := folder / file.parent.relative_to(source)).mkdir(parents=True, exist_ok=True)
        for one in (file, *file.parent.glob("*.trans.txt")):
            shutil.copyfile(one, place / one.name)
    return folder


def waves_of(folder, ending="flac"):
    return {
        file.stem: soundfile.read(file, dtype="float32")[0] for file in sorted(folder.rglob(f"*.{ending}"))
    }


def written(waves, folder):
    folder.mkdir(parents=True)
    for name, wave in waves.items():
        soundfile.write(folder / f"{name}.wav", wave, 16000, "FLOAT")
    return folder


@contextmanager
def serving(folder):
    """The address of a local server of this folder."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def mirror(data, folder, speakers, each):
    """LibriSpeech's two archives, in small."""
    for part, source, count in (("test-clean", "eval", speakers), ("dev-clean", "train", 4)):
        real_voices(data / source, folder / part / part, count, each)
        (folder / part / "SPEAKERS.TXT").write_text("; ID | SEX | SUBSET\n121 | F | test-clean\n")
        with tarfile.open(folder / f"{part}.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(folder / part, "LibriSpeech")
    return folder
