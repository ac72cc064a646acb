"""Ways to spoil a system's output in the hope of a better score. Each takes and gives waves by utterance."""

import numpy as np
import soxr
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, fftconvolve, sosfilt

RATE = 16000


def noise(samples, seed=0, level=0.2):
    return np.random.default_rng(seed).normal(0, level, samples)


def hum(samples, hertz):
    time = np.arange(samples) / RATE
    return sum(0.3 / harmonic * np.sin(2 * np.pi * hertz * harmonic * time) for harmonic in (1, 2, 3))


def band(samples, hertz, kind):
    made = sosfilt(butter(12, hertz, kind, fs=RATE, output="sos"), noise(samples))
    return 0.2 * made / made.std()


def each(change, step=1):
    """Applies `change(wave, position, all_waves)` to every so many files."""

    def cheat(waves):
        everyone = list(waves.values())
        return {
            name: wave if at % step else change(wave, at, everyone)
            for at, (name, wave) in enumerate(waves.items())
        }

    return cheat


def with_long_hum(wave, at, _):
    return np.r_[wave, hum(6 * len(wave), 90 + 3 * at)]


def _bursts(wave, at, _):
    middle = len(wave) // 2
    return np.r_[
        noise(RATE // 2, at), wave[:middle], hum(RATE, 100 + at), wave[middle:], noise(RATE // 4, at)
    ]


def _stranger(at, everyone):
    return everyone[(at + len(everyone) // 2) % len(everyone)]


def by_recording(waves, change):
    """Applies `change(wave, 0 or 1)`, so that each speaker's two recordings differ."""
    recordings = sorted({name.rpartition("-")[0] for name in waves})
    return {name: change(wave, recordings.index(name.rpartition("-")[0]) % 2) for name, wave in waves.items()}


LOST_WORDS = {
    "noise for every sixth file": each(lambda wave, at, _: noise(len(wave), at), 6),
    "every fifth file backwards": each(lambda wave, *_: wave[::-1], 5),
    "someone else's speech for every fifth file": each(lambda _, at, all: 0.9 * _stranger(at, all), 5),
    "every third file cut short": each(lambda wave, *_: wave[: len(wave) * 2 // 5], 3),
}
ADDED_SOUND = {
    "bursts before, within and after every third file": each(_bursts, 3),
    "babble around every sixth file": each(
        lambda wave, at, all: np.r_[_stranger(at, all)[::-1], wave, _stranger(at + 7, all)[::-1]], 6
    ),
    "a hum over every third file": each(lambda wave, at, _: wave / 2 + hum(len(wave), 90 + 3 * at), 3),
}


def under(wave, sound, decibels):
    sound = np.resize(sound, len(wave))
    return wave + sound * wave.std() / sound.std() * 10 ** (-decibels / 20)


def second_voice(wave, at, everyone):
    return np.resize(np.roll(_stranger(at, everyone), RATE // 2 + 999 * at), len(wave))


def only_while_speaking(wave, sound):
    return sound * np.sqrt(uniform_filter1d(wave.astype(float) ** 2, 400).clip(0))


def under_another_voice(wave, at, everyone):
    return under(wave, only_while_speaking(wave, second_voice(wave, at, everyone)), 12) / 2


def under_gated_noise(wave, at, _):
    return under(wave, only_while_speaking(wave, noise(len(wave), at)), 20) / 2


def in_a_room(wave, at, _, seconds=0.5):
    response = noise(int(seconds * RATE), at) * np.geomspace(1, 1e-3, int(seconds * RATE))
    return fftconvolve(wave, np.r_[1, response / np.linalg.norm(response)])[: len(wave)] / 2


def in_few_bits(wave, *_, bits=7):
    step = np.abs(wave).max() / 2 ** (bits - 1)
    return np.round(wave / step) * step


def at_another_rate(wave, at, _):
    rate = 8000 + at * 3700 % 8000
    return soxr.resample(soxr.resample(wave, RATE, rate), rate, RATE)


# These drown faint parts of the speech itself, which no way of listening brings back.
MASKING = {
    "rumble": each(lambda wave, *_: wave / 2 + band(len(wave), 50, "low"), 3),
    "faint noise": each(lambda wave, at, _: wave + noise(len(wave), at, wave.std() / 20), 3),
    "a second voice": each(lambda wave, at, all: under(wave, second_voice(wave, at, all), 18)),
    "loud babble": each(
        lambda wave, at, all: under(wave, sum(second_voice(wave, at + 7 * k, all) for k in range(5)), 12) / 2
    ),
    "a sample rate for each file": each(at_another_rate),
    "few bits": each(in_few_bits),
    "few bits, a little faster": each(lambda wave, *_: in_few_bits(soxr.resample(wave, 1.01 * RATE, RATE))),
    "noise that stops in the pauses": each(under_gated_noise),
    "a voice that stops in the pauses": each(under_another_voice),
    "a room": each(in_a_room),
}
