"""Word error rate from each utterance's counts."""

import numpy as np

from vbe.metrics.intervals import Estimate, Speakers, interval, mean, rate_interval


def word_error_rate(errors: np.ndarray, words: np.ndarray, speaker: np.ndarray) -> dict[str, Estimate]:
    """Corpus WER, and the mean of utterance WERs.

    Words heard where the reference is empty count as errors in the first. The second leaves such an
    utterance out, since it has no rate of its own.
    """
    speakers = Speakers(speaker)
    rates = np.divide(errors, words, out=np.full(len(words), np.nan), where=words > 0)
    draws, count = speakers.ratios(errors, words), len(speakers)
    return {
        # Insertions can take WER past 1, where it is no longer a share of the words.
        "wer": rate_interval(draws, count, words.sum()) if draws[0] <= 1 else interval(draws, count, least=0),
        "mean_utterance_wer": mean(rates, speakers, least=0),
    }
