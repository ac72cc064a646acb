"""A GPU is mocked here: torch counts one, and each test decides how it behaves."""

from functools import cache
from types import SimpleNamespace

import pytest
import torch

import vbe
from tests.made import voices
from vbe.errors import InputError, ModelUnavailable, VbeError
from vbe.features.dvector import DVector
from vbe.models import device, memory
from vbe.models.device import has_native_bf16, integer_precision, passed_over_gpu, resolve_device
from vbe.models.extraction import extract

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpu(monkeypatch):
    card, ones = SimpleNamespace(fault=None, free=8e9), torch.ones

    def on_the_card(*shape, device=None, **options):
        if device and str(device).startswith("cuda") and card.fault:
            raise card.fault
        return ones(*shape, **options)

    monkeypatch.setattr(device, "_gpu_count", lambda: 1)
    monkeypatch.setattr(device, "_trial", cache(device._trial.__wrapped__))
    monkeypatch.setattr(torch, "ones", on_the_card)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (card.free, 8e9))
    return card


def test_auto_takes_a_gpu_that_works(gpu):
    assert (resolve_device("auto"), passed_over_gpu("auto")) == ("cuda", None)


def test_auto_means_the_cpu_when_there_is_no_gpu(monkeypatch):
    monkeypatch.setattr(device, "_gpu_count", lambda: 0)
    assert (resolve_device("auto"), passed_over_gpu("auto")) == ("cpu", None)


def test_auto_passes_over_a_full_gpu_but_its_name_still_takes_it(gpu):
    gpu.free = 3e8
    assert (resolve_device("auto"), resolve_device("cuda:0")) == ("cpu", "cuda:0")
    assert "only 300 MB" in passed_over_gpu("auto")


def test_a_gpu_that_torch_cannot_drive_gives_a_run_on_the_cpu_with_one_note(gpu, home, tmp_path):
    gpu.fault = RuntimeError(f"{NO_KERNEL}\nCUDA kernel errors might be reported later")
    settings = vbe.Settings(features="dvector,phone", utility="none")
    run = vbe.evaluate_privacy(voices(tmp_path / "speech", 3, 2), settings=settings)
    assert run.provenance["models"]["dvector"]["engine"] == "torch-cpu"
    assert sum(f"({NO_KERNEL})" in warning for warning in run.warnings) == 1
    with pytest.raises(InputError, match=NO_KERNEL):
        resolve_device("cuda")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda: torch.empty(2**60, dtype=torch.uint8), "dvector ran out of memory"),
        (lambda: bytearray(2**60), "dvector ran out of memory"),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20 MiB"), "GPU memory.*--device cpu"),
    ],
)
def test_a_lack_of_memory_is_not_taken_for_a_damaged_file(spoken, cold_home, monkeypatch, fault, told):
    def load(*arguments, **options):
        raise fault() if callable(fault) else fault

    monkeypatch.setattr(torch, "load", load)
    with pytest.raises(VbeError, match=told) as caught:
        extract(DVector(device="cpu"), spoken[:1])
    assert not isinstance(caught.value, ModelUnavailable)  # or the run would go on without the model


@pytest.mark.parametrize(
    ("groups", "file", "limit", "megabytes"),
    [
        ("0::/job/step", "job/memory.max", "5000000000", 4000),
        ("0::/", "memory.max", "max", 64_000),
        ("3:cpu:/a\n2:memory:/a", "memory/memory.limit_in_bytes", "3000000000", 2000),
    ],
)
def test_the_budget_follows_free_memory_and_any_limit(monkeypatch, tmp_path, groups, file, limit, megabytes):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(f"{limit}\n")
    (tmp_path / "own").write_text(groups)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=64e9))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=1e9))
    assert memory.working_budget("cpu") == pytest.approx(memory.SHARE * megabytes)


def test_on_a_gpu_the_budget_follows_its_memory_too(gpu):
    gpu.free = 1e7
    assert memory.working_budget("cuda:0") == pytest.approx(memory.SHARE * 10)


@pytest.mark.parametrize(
    ("flags", "environment", "bfloat16", "integers"),
    [
        ("avx2 avx512vnni avx512bf16", {}, True, "int8"),
        ("avx2 avx512vnni avx512bf16", {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"}, False, "int8"),
        ("avx2 avx512vnni avx512bf16", {"DNNL_MAX_CPU_ISA": "avx2"}, False, "int7"),
        ("avx2 avx512vnni avx512bf16", {"VBE_FLOAT32": "1"}, False, ""),
        ("avx2 avxvnni", {}, False, "int8"),
        ("avx2", {}, False, "int7"),
        ("neon dotprod bf16", {}, False, ""),
    ],
)
def test_precisions_follow_the_processor_and_the_environment(
    monkeypatch, flags, environment, bfloat16, integers
):
    monkeypatch.setattr(device, "processor_flags", lambda: frozenset(flags.split()))
    monkeypatch.setattr(device, "sys", SimpleNamespace(platform="linux"))
    for name in ("ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "VBE_FLOAT32"):
        monkeypatch.setenv(name, environment.get(name, ""))
    assert (has_native_bf16(), integer_precision()) == (bfloat16, integers)
