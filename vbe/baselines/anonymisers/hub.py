"""The hub models that anonymisers are made of. Each is fixed, so no folder can be named in its place."""

from collections.abc import Iterator
from contextlib import contextmanager

from vbe.errors import ModelUnavailable

RECOGNISER = "facebook/wav2vec2-base-960h"
VOICES = "rhasspy/piper-voices"


@contextmanager
def fetching() -> Iterator[None]:
    """Keeps the cause of a failed download, and gives the remedy that applies here."""
    try:
        yield
    except ModelUnavailable as error:
        cause = str(error).partition(": ")[0]
        raise ModelUnavailable(
            f"{cause}: run this baseline once on a machine that can download it, and copy that machine's "
            "Hugging Face cache to this one."
        ) from error
