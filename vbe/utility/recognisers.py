"""Where transcripts come from: Whisper, a CTC model, the user's own function, or their own file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vbe.corpus.supplied.transcripts import read_ready_transcripts
from vbe.errors import InputError
from vbe.models.base import Extractor, ModelCard
from vbe.models.own import load_own
from vbe.models.specs import Spec, is_own
from vbe.settings import Settings
from vbe.utility.base import Speech
from vbe.utility.ctc import Ctc


def load_recogniser(settings: Settings) -> Extractor:
    if settings.asr is None:
        from vbe.utility.whisper import Whisper

        return Whisper(settings.whisper, settings.language, settings.device)
    if is_own(settings.asr):
        return OwnRecogniser(settings.asr)
    source = str(settings.asr)
    folder = Path(source).expanduser().is_dir()
    if not folder and ("whisper" in source or "/" not in source):
        raise InputError(
            f"There is no recogniser called {source!r}: give a CTC model such as "
            "facebook/wav2vec2-base-960h, your own as file.py:name or module:name, or a Whisper model with "
            "--whisper."
        )
    return Ctc(source, settings.device)


class OwnRecogniser(Extractor):
    own = True

    def __init__(self, spec: Spec) -> None:
        self._function, self.card = load_own(spec)
        if self.card.name in ("whisper", "nisqa"):
            self.card = replace(self.card, name=f"{self.card.name}-own")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        texts = [self._function(wave) for wave in waves]
        if wrong := [text for text in texts if not isinstance(text, str)]:
            raise TypeError(f"it must return a str, not {type(wrong[0]).__name__}")
        return [np.array(text) for text in texts]


class ReadyMade:
    """`given` is a file for the system's output, or several as `original=FILE,anonymised=FILE`."""

    card = ModelCard("transcripts", "supplied by the user", "", "", "", "own")

    def __init__(self, given: str, speech: Speech) -> None:
        output = list(speech)[-1]
        self.texts: dict[str, dict[str, str]] = {}
        for part in re.split(r",(?=\s*\w+=)", given):
            named = re.fullmatch(r"\s*(\w+)=(.+)", part)
            version, path = named.groups() if named else (output, part)
            if version not in speech:
                raise InputError(
                    f"--transcripts names {version}, but the run has only {', '.join(speech)} speech."
                )
            self.texts[version] = read_ready_transcripts(Path(path).expanduser(), speech[version])
        if output not in self.texts:
            raise InputError(f"--transcripts has no file for the {output} speech: add {output}=FILE.")

    def of(self, speech: Speech) -> dict[str, list[str]]:
        return {v: [self.texts[v][u.id] for u in own] for v, own in speech.items() if v in self.texts}
