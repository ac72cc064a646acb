"""Stand-ins for other processors: every library of every contender is held to fewer instructions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

# Processes read these as they start. Of all the libraries here, only oneDNN and MKL compute in bfloat16.
MODES = {
    "native": {},
    "vnni": {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI", "MKL_ENABLE_INSTRUCTIONS": "AVX512_E1"},
    "avx2": {
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "CT2_FORCE_CPU_ISA": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    },
}


@contextmanager
def mode(name: str) -> Iterator[None]:
    with patch.dict(os.environ, MODES[name]):
        yield
