"""A wave as a picture."""

import io

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WINDOW, COLUMNS = 400, 600  # 25 ms; the picture's width, however long the wave is
RANGE_DB = 80


def spectrogram(wave: np.ndarray) -> bytes:
    """A PNG, with 0 Hz at the bottom. Levels are relative to the loudest point, so a gain changes nothing."""
    from matplotlib.image import imsave

    frames = sliding_window_view(np.pad(wave, WINDOW // 2), WINDOW)
    chosen = frames[np.linspace(0, len(frames) - 1, COLUMNS).astype(int)]
    levels = 20 * np.log10(np.abs(np.fft.rfft(chosen * np.hanning(WINDOW))) + 1e-10)
    buffer = io.BytesIO()
    imsave(
        buffer, levels.T - levels.max(), vmin=-RANGE_DB, vmax=0, cmap="magma", origin="lower", format="png"
    )
    return buffer.getvalue()
