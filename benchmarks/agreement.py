"""Whether speed moves a figure. Nothing here is timed, and the stock results are kept with `--keep`."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import jiwer
import numpy as np

from benchmarks.features import default_features
from benchmarks.harness import Workspace, in_new_process
from benchmarks.speech import build_speech
from benchmarks.targets import Result, new_home, python
from vbe.corpus.audio import SAMPLE_RATE
from vbe.corpus.reading import open_speech
from vbe.corpus.speech import Utterance
from vbe.models.base import Extractor, ModelCard
from vbe.models.extraction import extract
from vbe.models.lazy import loaded_once
from vbe.models.torch_settings import prepare_torch
from vbe.utility.whisper import Whisper
from vbe.utility.whisper.pieces import WINDOW_SECONDS
from vbe.utility.words import normalise

WER_SECONDS = 1120  # about 3,000 words, so that one word moves the WER by well under its tolerance
WER_POINTS, FIGURE_POINTS = 0.3, 0.2


class StockWhisper(Extractor):
    """Transformers in float32, on the whole window. A clip over 30 s takes the library's long-form path."""

    card = ModelCard("whisper", Whisper.weights.source, "", "transformers", "float32", "greedy, en")

    def extract(self, waves: Sequence[np.ndarray]) -> list[np.ndarray]:
        prepare_torch()
        return [np.array(self._transcribe(wave)) for wave in waves]

    def _transcribe(self, wave: np.ndarray) -> str:
        (processor, model), long = self._parts, len(wave) > WINDOW_SECONDS * SAMPLE_RATE
        inputs = processor(
            wave,
            sampling_rate=SAMPLE_RATE,
            truncation=False,
            padding="longest" if long else "max_length",
            return_attention_mask=True,
            return_tensors="pt",
        )
        tokens = model.generate(**inputs, language="en", task="transcribe", return_timestamps=long)
        return processor.decode(tokens[0], skip_special_tokens=True)

    @loaded_once
    def _parts(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source, kind = self.card.source, transformers.WhisperForConditionalGeneration
        processor = transformers.WhisperProcessor.from_pretrained(source)
        return processor, kind.from_pretrained(source, dtype="float32")


def word_errors(workspace: Workspace) -> Iterator[Result]:
    for kind, utterances in _wer_speech(
        workspace.data, workspace.kept, WER_SECONDS * workspace.scale
    ).items():
        said = [normalise(utterance.text or "", "en") for utterance in utterances]
        ours, stock = (
            100 * jiwer.wer(said, in_new_process(_transcripts, model, home, utterances))
            for model, home in ((Whisper, new_home(workspace)), (StockWhisper, workspace.kept / "home"))
        )
        measured = f"{ours:.2f}% against {stock:.2f}%, of {sum(len(text.split()) for text in said)} words"
        work = f"WER against stock float32, {kind} speech"
        yield Result(work, measured, f"{WER_POINTS} points", abs(ours - stock) <= WER_POINTS)


def _transcripts(model: type[Extractor], home: Path, utterances: Sequence[Utterance]) -> list[str]:
    os.environ["VBE_HOME"] = str(home)
    return [normalise(str(text), "en") for text in extract(model(), utterances)]


@cache
def _wer_speech(data: Path, kept: Path, seconds: float) -> dict[str, Sequence[Utterance]]:
    folder = kept / f"speech-{seconds:g}"
    sets = build_speech(data / "eval", folder, seconds).sets
    converted = _baseline("convert", folder / "short", folder / "converted", kept)
    with patch.dict(os.environ, VBE_HOME=str(kept / "home")), open_speech({"": converted}) as corpora:
        by_id = {utterance.id: utterance for utterance in corpora[""].utterances}
    return {
        "clean": sets["short"],
        "long clean": sets["long"],
        "McAdams": sets["degraded"],
        "converted": [replace(by_id[one.id], text=one.text) for one in sets["short"]],
    }


def figures(workspace: Workspace) -> Iterator[Result]:
    """Every attacker's EER and IdR on the whole test set, with its trial lists if they are there."""
    original, lists = workspace.data / "eval", workspace.data / "vpc-lists"
    anonymised = _baseline("mcadams", original, workspace.kept / "mcadams", workspace.kept)
    command = "-m", "vbe", "privacy", anonymised, "--original", original, "--utility", "none", "--json"
    command += "--features", default_features(workspace)
    fast_home = new_home(workspace)
    for name, options in {
        "eval": (),
        **({"its trial lists": ("--lists", lists)} if lists.is_dir() else {}),
    }.items():
        fast = _rates(python(fast_home, *command, *options).output)
        with patch.dict(os.environ, VBE_FLOAT32="1"):
            stock = _rates(python(workspace.kept / "home", *command, *options).output)
        gaps = {key: 100 * abs(fast[key] - value) for key, value in stock.items()}
        worst, over = max(gaps, key=gaps.__getitem__), sum(gap > FIGURE_POINTS for gap in gaps.values())
        measured = f"{over} of {len(gaps)} are further; at most {gaps[worst]:.2f} points ({worst})"
        yield Result(
            f"EER and IdR against the stock path, {name}", measured, f"{FIGURE_POINTS} points", not over
        )


def _rates(output: str) -> dict[str, float]:
    return {
        f"{row['metric']} {row['feature']} {row['scenario']} {row['subset']}": row["value"]
        for row in json.loads(output)["metrics"]
        if row["metric"] in ("eer", "identification_rate") and row["value"] is not None
    }


def _baseline(name: str, speech: Path, out: Path, kept: Path) -> Path:
    if not out.exists():
        python(kept / "home", "-m", "vbe", "baseline", name, speech, out)
    return out


TARGETS = {"wer": word_errors, "figures": figures}
