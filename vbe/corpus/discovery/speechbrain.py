"""SpeechBrain's CSV files, whose `start` and `stop` count samples."""

from collections.abc import Sequence
from dataclasses import replace

from vbe.corpus.decoding import Unusable, open_sound
from vbe.corpus.speech import Utterance
from vbe.limits import MAX_UTTERANCE_SECONDS

NOMINAL_RATE = 16_000  # until each file is found and tells its own


def counts_samples(names: Sequence[str], rows: Sequence[dict[str, str]]) -> bool:
    """Whole numbers under SpeechBrain's names, too far apart to be seconds."""
    times = [(row.get("start", ""), row.get("stop", "")) for row in rows]
    return "duration" in names and all(
        start.isdecimal() and stop.isdecimal() and float(stop) - float(start) > MAX_UTTERANCE_SECONDS
        for start, stop in times
    )


def at_own_rate(utterance: Utterance) -> Utterance:
    if utterance.span is None:
        return utterance
    try:
        with open_sound(utterance.path) as sound:
            start, stop = (time * NOMINAL_RATE / sound.rate for time in utterance.span)
    except Unusable, OSError:  # the audio check names it
        return utterance
    return replace(utterance, span=(start, stop))
