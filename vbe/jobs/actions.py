"""What a job or a command can do, and which of its arguments name files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    function: str  # imported only by the worker
    files: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    settings: tuple[str, ...] | None = None  # those that have an effect, if not all do
    named: bool = True  # whether it takes the job's name
    hosting: bool = False  # for the host only. It makes no run, or several, and resumes after a crash
    piecemeal: bool = False  # whether it stores its runs one by one, and resumes too


_EVALUATE = "vbe.evaluate:evaluate_"
_CREATE = "vbe.jobs.creation:create_"
_VERSIONS = ("clean", "protected", "purified")

ACTIONS = {
    "privacy": Action(
        f"{_EVALUATE}privacy", files=("anonymised", "original", "lists", "train"), needs=("anonymised",)
    ),
    "voiceprivacy": Action(
        "vbe.studies.challenge:evaluate_challenge",
        files=("data", "train"),
        options=("suffix", "partition"),
        needs=("data", "suffix"),
    ),
    "study": Action(
        "vbe.jobs.study:study_uploads",
        files=("original", "systems", "lists"),
        options=("baselines",),
        needs=("original",),
        piecemeal=True,
    ),
    "embeddings": Action(
        f"{_EVALUATE}embeddings",
        files=("embeddings", "original", "lists", "train"),
        options=("scenario", "distance"),
        needs=("embeddings",),
        settings=("speakers", "references"),
    ),
    "scores": Action(
        f"{_EVALUATE}scores", files=("scores", "lists"), options=("scenario",), needs=("scores",), settings=()
    ),
    "purification": Action(
        f"{_EVALUATE}purification", files=(*_VERSIONS, "enrol"), options=("threshold",), needs=_VERSIONS
    ),
    "purification-scores": Action(
        f"{_EVALUATE}purification_scores",
        files=("scores",),
        options=("threshold",),
        needs=("scores", "threshold"),
        settings=(),
    ),
    "purifiers": Action(
        "vbe.studies.purifiers:try_purifiers",
        files=("clean", "protected", "enrol"),
        options=("threshold",),
        needs=("clean", "protected"),
    ),
    "entry": Action(
        "vbe.boards.entries:enter_benchmark",
        files=("audio",),
        options=("benchmark",),
        needs=("audio", "benchmark"),
        settings=(),
    ),
    "demo": Action("vbe.boards.demo:run_demo", settings=(), named=False, hosting=True),
    "librispeech": Action(
        f"{_CREATE}librispeech", options=("url", "mirror", "wer_limit", "fallback"), hosting=True
    ),
    "privacy-benchmark": Action(
        f"{_CREATE}privacy", ("original", "train"), ("wer_limit",), needs=("original",), hosting=True
    ),
    "purification-benchmark": Action(
        f"{_CREATE}purification",
        files=("clean", "protected", "enrol"),
        options=("wer_limit",),
        needs=("clean", "protected"),
        hosting=True,
    ),
    "baselines": Action(
        "vbe.boards.baselines:enter_baselines",
        options=("benchmark",),
        needs=("benchmark",),
        settings=(),
        named=False,
        hosting=True,
    ),
}
