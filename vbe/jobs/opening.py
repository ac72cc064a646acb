"""Getting a first board onto a new bench. Everyone may see how far that is, and why it failed."""

from vbe.boards.benchmarks import list_benchmarks
from vbe.jobs.queue import Job, latest_job, submit
from vbe.store.paths import without_paths
from vbe.store.runs import HOST, Visitor

STANDARD = "librispeech"


def open_bench() -> None:
    """Queue the standard benchmark in an empty store, and again at each start while only that has failed."""
    benchmarks, tried = list_benchmarks(), latest_job(STANDARD)
    new = not benchmarks and not tried
    if new or (tried and tried.state == "failed" and all(one.synthetic for one in benchmarks)):
        submit(STANDARD, HOST, name=STANDARD, options={"fallback": "" if benchmarks else "sample"})


def queue_sample(visitor: Visitor) -> None:
    if not under_way("demo"):
        submit("demo", visitor, name="The sample benchmarks", public=True)


def queue_baselines(benchmark: str, visitor: Visitor) -> None:
    submit("baselines", visitor, name=baselines_job(benchmark), options={"benchmark": benchmark}, public=True)


def baselines_job(benchmark: str) -> str:
    return f"Baselines on {benchmark}"


def under_way(action: str, name: str | None = None) -> Job | None:
    job = latest_job(action, name)
    return job if job and job.active else None


def failure(action: str) -> str:
    """Why the latest such job failed, if it did."""
    job = latest_job(action)
    return without_paths(job.error) if job and job.error else ""
