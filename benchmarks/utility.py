"""Whisper-small against faster-whisper, and NISQA against torchmetrics."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jiwer
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Agreement, Aim, Case, Work, Workspace
from vbe.cores import cores
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.speech import Utterance
from vbe.models.extraction import extract
from vbe.utility.level import levelled
from vbe.utility.mos import LevelledNisqa
from vbe.utility.whisper import Whisper
from vbe.utility.words import normalise

WHISPER = Whisper.weights.source


def _our_whisper(workspace: Workspace) -> Work:
    return partial(extract, Whisper(device="cpu"))


def _convert_whisper(workspace: Workspace) -> None:
    """From the same weights as ours, in the way that faster-whisper's own models are made."""
    if (workspace.kept / "faster-whisper").exists():
        return
    import transformers
    from ctranslate2.converters import TransformersConverter

    transformers.logging.disable_progress_bar()
    converter = TransformersConverter(WHISPER, copy_files=["tokenizer.json"])
    converter.convert(str(workspace.kept / "faster-whisper"), quantization="int8")


def _faster_whisper(workers: int, workspace: Workspace) -> Work:
    from faster_whisper import WhisperModel

    threadpool_limits(1, user_api="blas")
    folder = str(workspace.kept / "faster-whisper")
    model = WhisperModel(
        folder, "cpu", compute_type="int8", cpu_threads=cores() // workers, num_workers=workers
    )

    def transcribe(utterance: Utterance) -> str:
        segments, _ = model.transcribe(
            load_audio(utterance),
            language="en",
            beam_size=1,
            temperature=0,
            without_timestamps=True,
            condition_on_previous_text=False,
        )
        return " ".join(segment.text for segment in segments)

    return lambda utterances: list(ThreadPoolExecutor(workers).map(transcribe, utterances))


def _error_rates(utterances: Sequence[Utterance], ours: Sequence, theirs: Sequence) -> Agreement:
    """The peer is no standard for these: the target `wer` holds ours to stock float32, on more words."""
    said = [normalise(utterance.text or "", "en") for utterance in utterances]
    our_rate, their_rate = (
        jiwer.wer(said, [normalise(str(t), "en") for t in texts]) for texts in (ours, theirs)
    )
    return Agreement(f"WER {their_rate:.1%} / {our_rate:.1%}; judged under `wer`", kept=True)


def _our_nisqa(workspace: Workspace) -> Work:
    return partial(extract, LevelledNisqa(str(workspace.data / "nisqa" / "nisqa.tar"), "cpu"))


def _torchmetrics(threads: int, workspace: Workspace) -> Work:
    """One clip a call, because padding a batch changes the scores. It refuses a clip over 52 s."""
    import torch
    from torchmetrics.functional.audio import nisqa

    torch.set_num_threads(threads)
    threadpool_limits(1, user_api="blas")  # NumPy's idle threads would spin on the cores that torch needs
    nisqa.NISQA_DIR = str(workspace.data / "nisqa")

    def score(utterance: Utterance) -> float:
        wave = torch.from_numpy(levelled(load_audio(utterance)))
        return nisqa.non_intrusive_speech_quality_assessment(wave, SAMPLE_RATE)[0].item()

    return lambda utterances: [score(utterance) for utterance in utterances]


def _same_scores(utterances: Sequence[Utterance], ours: Sequence, theirs: Sequence) -> Agreement:
    gap = float(np.abs(np.subtract(ours, theirs)).max())
    return Agreement(f"largest MOS difference {gap:.5f}", gap <= 0.02)


CASES = [
    Case(
        "whisper",
        ours=_our_whisper,
        peers={
            "faster-whisper int8, a clip a core": partial(_faster_whisper, cores()),
            "faster-whisper int8, all cores on a clip": partial(_faster_whisper, 1),
        },
        prepare=_convert_whisper,
        compare=_error_rates,
        aim=Aim(5, 3, goal=8),
        seconds=300,
        on_long=(Aim(3, 1.5, goal=4), 560),
        rounds=1,
    ),
    Case(
        "nisqa",
        ours=_our_nisqa,
        peers={
            "torchmetrics, one thread": partial(_torchmetrics, 1),
            "torchmetrics, all cores": partial(_torchmetrics, cores()),
        },
        compare=_same_scores,
        aim=Aim(2, 2, goal=3),
        seconds=600,
    ),
]
