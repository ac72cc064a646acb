"""What this machine offers: a GPU, and fast bfloat16."""

import ctypes
import os
import re
from pathlib import Path

from vbe.errors import InputError

# The user's own wish, and oneDNN's caps on the instructions that it may use.
_FLOAT32_SWITCHES = ("VBE_FLOAT32", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")


def resolve_device(device: str) -> str:
    """Turn auto, cpu, cuda or cuda:N into a device that exists here."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise InputError(f"There is no device called {device!r}: use auto, cpu, cuda or cuda:N.")
    if device == "cpu":
        return device
    gpus = _gpu_count()
    if device == "auto":
        return "cuda" if gpus else "cpu"
    if int(device.partition(":")[2] or 0) >= gpus:
        raise InputError(f"The device {device} cannot be used, as torch finds {gpus} GPUs here: use auto.")
    return device


def has_native_bf16() -> bool:
    """True on x86 Linux with bfloat16 instructions. Everything else, Arm included, computes in float32."""
    if any(os.environ.get(name) for name in _FLOAT32_SWITCHES):
        return False
    info = Path("/proc/cpuinfo")
    return info.exists() and "avx512_bf16" in info.read_text()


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
