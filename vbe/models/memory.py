"""How much memory the batches under way may take, and saying so when it runs out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vbe.errors import VbeError

SHARE = 0.6  # of what is free; the rest is for weights that are still to load, and for other programs
_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_CPU_SIGNS = ("can't allocate memory", "not enough memory", "bad_alloc", "failed to allocate memory")
_GPU_SIGNS = ("out of memory", "status_alloc_failed")


def working_budget(device: str) -> float:
    """In megabytes."""
    import psutil

    own = psutil.Process().memory_info().rss
    free = [psutil.virtual_memory().available, *(limit - own for limit in _limits())]
    if device != "cpu":
        import torch

        reusable = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free.append(torch.cuda.mem_get_info(device)[0] + reusable)
    return SHARE * min(free) / 1e6


def shortage(error: BaseException | None) -> str | None:
    """Which memory ran out, if that caused the error. Most libraries tell it only in their message."""
    if error is None:
        return None
    text = str(error).lower()
    if isinstance(error, MemoryError) or any(sign in text for sign in _CPU_SIGNS):
        return "memory: close other programs, or set CPU_CORES=1"
    if any(sign in text for sign in _GPU_SIGNS):
        return "GPU memory: free some, or use --device cpu"
    return shortage(error.__cause__)


@contextmanager
def naming_shortage(model: str) -> Iterator[None]:
    """Loaders take any failure for a damaged file, so this looks at the causes of an error too."""
    try:
        yield
    except Exception as error:
        if lacking := shortage(error):
            raise VbeError(f"{model} ran out of {lacking}.") from error
        raise


def _limits() -> list[int]:
    """In bytes, of the Linux control groups that hold this process, as a container's or a Slurm job's do."""
    limits = []
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        name, group = "memory.limit_in_bytes" if controller else "memory.max", Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int((_GROUPS / controller / folder / name).read_text()))
    return limits
