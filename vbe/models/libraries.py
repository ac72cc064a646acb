"""The libraries whose versions can move a figure."""

from functools import cache
from importlib.metadata import version

_LIBRARIES = (
    *(
        "numpy",
        "scipy",
        "numba",
        "soundfile",
        "av",
        "soxr",
        "librosa",
        "torch",
        "transformers",
        "speechbrain",
    ),
    *("resemblyzer", "webrtcvad", "openai-whisper", "jiwer", "torchmetrics", "noisereduce"),
)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}
