"""The benchmark's table, in Markdown."""

import platform
import re
from pathlib import Path

from benchmarks.harness import Row
from vbe.cores import cores
from vbe.models.device import has_native_bf16, instruction_cap

_COLUMNS = (
    "Work",
    "Speech",
    "Peer",
    "Speed: peer / vbe",
    "Ratio",
    "Must / goal",
    "CPU time ratio",
    "Start s: peer / vbe",
    "Peak MB: peer / vbe",
    "Agreement",
    "Verdict",
)
HEADER = f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|"


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {cores()} cores, "
        f"{'with' if has_native_bf16() else 'no'} bfloat16, "
        f"instructions up to {instruction_cap() or 'its own'}, Python {platform.python_version()}. "
        "Speed is seconds of audio a second, from files to results, after the start."
    )


def format_row(row: Row) -> str:
    peer, ours = row.peer.timings[row.kind], row.ours.timings[row.kind]
    cells = (
        row.case.name,
        f"{row.kind}, {row.seconds:.0f} s",
        row.peer_name,
        f"{row.seconds / peer.wall:.1f} / {row.seconds / ours.wall:.1f}",
        f"{row.ratio:.1f}x",
        str(row.aim),
        f"{peer.cpu / ours.cpu:.1f}x",
        f"{row.peer.start_seconds:.1f} / {row.ours.start_seconds:.1f}",
        f"{row.peer.peak_megabytes:.0f} / {row.ours.peak_megabytes:.0f}",
        row.agreement.text,
        _verdict(row),
    )
    return f"| {' | '.join(cells)} |"


def _verdict(row: Row) -> str:
    if not row.passed:
        return "TOO SLOW" if row.agreement.kept else "DISAGREES"
    return "goal met" if row.ratio >= row.aim.goal else "must met"
