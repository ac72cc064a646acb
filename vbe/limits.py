"""The largest inputs that are accepted."""

from dataclasses import dataclass, replace

MAX_UTTERANCE_SECONDS = 300
MIN_UTTERANCE_SECONDS = 0.25
SAMPLE_RATES = (4_000, 384_000)  # lowest and highest
MAX_CHANNELS = 64
MAX_LISTS = 200  # Kaldi folders, trial lists or scores files in one input
MAX_SPEAKERS = 25_000  # in one ranking
MAX_RANKED = 2_000_000  # utterances
MAX_COMPARISONS = 10**10  # the two multiplied
DEFAULT_WER_LIMIT = 0.4  # for an entry to be ranked, unless its benchmark sets another

GIGABYTE = 10**9
HOUR = 3600


@dataclass(frozen=True)
class Limits:
    """Bounds on one input: a folder, an archive or a table."""

    upload_bytes: int
    unpacked_bytes: int
    files: int
    seconds: float  # of audio in all
    table_bytes: int  # of one table, list or set of vectors, once in memory
    confined: bool  # nothing outside the input may be read, and no message shows where the input lies

    def share(self, inputs: int) -> Limits:
        return replace(self, unpacked_bytes=self.unpacked_bytes // inputs, seconds=self.seconds / inputs)


DESKTOP = Limits(
    upload_bytes=100 * GIGABYTE,
    unpacked_bytes=500 * GIGABYTE,
    files=3_000_000,
    seconds=5000 * HOUR,
    table_bytes=16 * GIGABYTE,
    confined=False,
)
PUBLIC = Limits(
    upload_bytes=2 * GIGABYTE,
    unpacked_bytes=4 * GIGABYTE,
    files=20_000,
    seconds=12 * HOUR,
    table_bytes=GIGABYTE // 2,
    confined=True,
)
