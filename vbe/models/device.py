"""What this machine offers: a GPU that works, and instructions for less precision."""

import ctypes
import os
import re
import sys
import warnings
from functools import cache

from vbe.errors import InputError

LEAST_GPU_MEGABYTES = 2000  # Whisper-small and one batch


def resolve_device(device: str) -> str:
    """Turn auto, cpu, cuda or cuda:N into a device that computes here."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise InputError(f"There is no device called {device!r}: use auto, cpu, cuda or cuda:N.")
    if device == "cpu":
        return device
    gpus = _gpu_count()
    if device == "auto":
        return "cuda" if gpus and not passed_over_gpu(device) else "cpu"
    if int(device.partition(":")[2] or 0) >= gpus:
        raise InputError(f"The device {device} cannot be used, as torch finds {gpus} GPUs here: use auto.")
    if fault := _trial(device)[0]:
        raise InputError(f"The device {device} cannot be used, as {fault}: use auto.")
    return device


def passed_over_gpu(device: str) -> str | None:
    """A note for the user, if `device` is auto and means the CPU although there is a GPU."""
    if device != "auto" or not _gpu_count():
        return None
    fault, free = _trial("cuda")
    if not fault and free >= LEAST_GPU_MEGABYTES:
        return None
    return f"The GPU is not used, as {fault or f'only {free:.0f} MB of it are free'}. Going on with the CPU."


def exact_only() -> bool:
    return bool(os.environ.get("VBE_FLOAT32"))


def instruction_cap() -> str:
    """The most that oneDNN, which computes torch's products, is allowed to use. Empty for no limit."""
    cap = (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "").upper()
    return "" if cap in ("ALL", "DEFAULT") else cap


@cache
def processor_flags() -> frozenset[str]:
    from llvmlite.binding import get_host_cpu_features

    try:
        return frozenset(name for name, present in get_host_cpu_features().items() if present)
    except RuntimeError:  # as on some Arm systems
        return frozenset()


def has_native_bf16() -> bool:
    """True on x86 Linux with bfloat16 instructions that may be used."""
    allowed = sys.platform == "linux" and not exact_only() and not instruction_cap()
    return allowed and "avx512bf16" in processor_flags()


def integer_precision() -> str:
    """For a network's weights on x86, or empty. Without VNNI, sums of two 8-bit products would overflow."""
    if exact_only() or instruction_cap() in ("SSE41", "AVX") or "avx2" not in processor_flags():
        return ""
    vnni = not processor_flags().isdisjoint({"avx512vnni", "avxvnni"})
    return "int8" if vnni and instruction_cap() not in ("AVX2", "AVX512_CORE") else "int7"


def fastest_precision(device: str) -> str:
    """The torch dtype for the layers of a network that tolerate bfloat16."""
    return "bfloat16" if device == "cpu" and has_native_bf16() else "float32"


def torch_engine(device: str) -> str:
    return f"torch-{device.partition(':')[0]}"


def _gpu_count() -> int:
    try:  # without a driver there is no need to spend seconds importing torch
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


@cache  # so that all models of a run get one answer
def _trial(device: str) -> tuple[str, float]:
    """What went wrong, and the free megabytes. torch also counts cards that it cannot drive."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 8, 8, device=device)
            torch.conv1d(ones @ ones, ones).item()  # cuBLAS and cuDNN each have their own demands
            return "", torch.cuda.mem_get_info(device)[0] / 1e6
    except (RuntimeError, AssertionError) as error:
        return f"torch {torch.__version__} fails on it ({first_line(error)})", 0


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
