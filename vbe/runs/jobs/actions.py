"""What a job can do, and which of its arguments name files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    function: str  # imported only by the worker
    files: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    configurable: bool = True  # whether it takes Settings


_EVALUATE = "vbe.runs.evaluate:evaluate_"
_VERSIONS = ("clean", "protected", "purified")

ACTIONS = {
    "privacy": Action(
        f"{_EVALUATE}privacy", ("anonymised", "original", "lists", "train"), (), ("anonymised",)
    ),
    "voiceprivacy": Action(
        f"{_EVALUATE}voiceprivacy", ("data", "train"), ("suffix", "partition"), ("data", "suffix")
    ),
    "embeddings": Action(
        f"{_EVALUATE}embeddings",
        ("embeddings", "original", "lists"),
        ("scenario", "distance"),
        ("embeddings",),
    ),
    "scores": Action(f"{_EVALUATE}scores", ("scores", "lists"), ("scenario",), ("scores",)),
    "purification": Action(f"{_EVALUATE}purification", (*_VERSIONS, "enrol"), ("threshold",), _VERSIONS),
    "purification-scores": Action(
        f"{_EVALUATE}purification_scores", ("scores",), ("threshold",), ("scores", "threshold")
    ),
    "purifiers": Action(
        "vbe.runs.purifiers:try_purifiers", ("clean", "protected", "enrol"), ("threshold",), _VERSIONS[:2]
    ),
    "entry": Action(
        "vbe.runs.board.entries:enter_benchmark", ("audio",), ("benchmark",), ("audio", "benchmark"), False
    ),
    "demo": Action("vbe.runs.board.demo:run_demo", configurable=False),
}
