"""What the d-vector is given: the speech at one level, with long pauses cut, in overlapping windows."""

import _webrtcvad
import numpy as np

from vbe.corpus.audio import SAMPLE_RATE

HOP = 160  # samples from one mel frame to the next
WINDOW_FRAMES = 160
WINDOW_STEP_FRAMES = 77
MIN_RMS = 10 ** (-30 / 20)
MIN_SPEECH_SECONDS = 0.5
_VAD_SAMPLES = 480
_VAD_STRICTEST = 3


def volume_gain(wave: np.ndarray) -> float:
    """The factor that raises a quiet wave to -30 dBFS. A louder wave is left as it is."""
    rms = float(np.sqrt(np.mean(np.square(wave))))
    return MIN_RMS / rms if 0 < rms < MIN_RMS else 1.0


def speech_mask(wave: np.ndarray) -> np.ndarray:
    """Which samples of a levelled wave the encoder is given: speech, with long pauses cut short.

    Where the detector finds next to no speech, the whole wave is kept. Otherwise all such clips would get the
    embedding of silence, and an anonymiser that only fools the detector would look perfectly private.
    """
    voiced = _detect_voice(wave)
    mostly_voiced = _moving_sum(voiced, before=3, after=4) > 4
    kept = np.repeat(_moving_sum(mostly_voiced, before=3, after=3) > 0, _VAD_SAMPLES)
    if kept.sum() < min(MIN_SPEECH_SECONDS * SAMPLE_RATE, len(wave) / 2):
        return np.ones(len(wave), dtype=bool)
    return np.pad(kept, (0, len(wave) - len(kept)))


def window_starts(samples: int) -> range:
    """The first frame of each window. The last one counts if at least three quarters of it are speech."""
    latest = samples // HOP - WINDOW_FRAMES * 3 // 4
    return range(0, max(latest, 0) + 1, WINDOW_STEP_FRAMES)


def _detect_voice(wave: np.ndarray) -> np.ndarray:
    whole = wave[: len(wave) // _VAD_SAMPLES * _VAD_SAMPLES]
    frames = np.rint(whole.clip(-1, 1) * 32767).astype(np.int16).view(f"V{2 * _VAD_SAMPLES}").tolist()
    detector = _webrtcvad.create()
    _webrtcvad.init(detector)
    _webrtcvad.set_mode(detector, _VAD_STRICTEST)
    return np.array([_webrtcvad.process(detector, SAMPLE_RATE, frame, _VAD_SAMPLES) for frame in frames])


def _moving_sum(flags: np.ndarray, before: int, after: int) -> np.ndarray:
    totals = np.cumsum(np.pad(flags, (before + 1, after)))
    return totals[before + after + 1 :] - totals[: len(flags)]
