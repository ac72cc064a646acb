"""What makes a recording unusable. Scored anyway, silence or a stump would look like perfect privacy."""

import math
import re
from pathlib import Path

import numpy as np
import soundfile

from vbe.corpus.audio import SAMPLE_RATE
from vbe.limits import MAX_CHANNELS, MAX_UTTERANCE_SECONDS, MIN_UTTERANCE_SECONDS, SAMPLE_RATES

UNREADABLE = "damaged, or not audio in a known format"
CUT_SHORT = "cut short, as by an interrupted copy or download"

_FRAME = SAMPLE_RATE // 50
_SILENCE = 1e-4  # -80 dB of full scale, about three steps of 16-bit audio
_LEAST_SOUND_SECONDS = 0.1
_LOUDEST = 16.0  # floats may overshoot 1, but not as far as integers stored without scaling

# libsndfile reads a truncated file as far as it goes, and says so only in its log.
_LOGGED_SIZE = re.compile(r"^ *(?:data|SSND|Riff size) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_LOGGED_OGG_END = re.compile(r"^Ogg ?: (?:Junk after|Last page lacks|File ended unexp)", re.MULTILINE)
_STREAMED_SIZE = 0x7F000000  # programs that write to a pipe put a size near 2 or 4 GB in the header
_MPEG1_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


def container_fault(path: Path) -> str:
    """What libsndfile does not log, and what its MP3 decoder would complain of on standard error."""
    start, head = _after_id3(path)
    if head.startswith(b"NIST_1A") and b"shorten" not in head:
        factors = re.findall(rb"(?:sample_count|channel_count|sample_n_bytes) -i (\d{1,12})", head)
        return CUT_SHORT if 1024 + math.prod(map(int, factors)) > path.stat().st_size else ""
    if path.suffix.lower() == ".mp3" and not re.match(rb"\0*\xff[\xe0-\xff]|RIFF|fLaC|OggS", head):
        return UNREADABLE
    xing = re.match(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", head, re.DOTALL)
    return CUT_SHORT if xing and int.from_bytes(xing[1]) > path.stat().st_size - start else ""


def header_fault(file: soundfile.SoundFile, frames: range) -> str:
    log = file.extra_info
    sizes = [(int(stated), int(held)) for stated, held in _LOGGED_SIZE.findall(log)]
    if any(held + 1 < stated < _STREAMED_SIZE for stated, held in sizes) or _LOGGED_OGG_END.search(log):
        return CUT_SHORT
    if not SAMPLE_RATES[0] <= file.samplerate <= SAMPLE_RATES[1]:
        return f"sampled at {file.samplerate} Hz, outside {SAMPLE_RATES[0]} to {SAMPLE_RATES[1]} Hz"
    if file.channels > MAX_CHANNELS:
        return f"has more than {MAX_CHANNELS} channels"
    if frames.stop >= 2**62:
        return "written without its length, so it has to be encoded again to a file and not a pipe"
    if len(frames) > MAX_UTTERANCE_SECONDS * file.samplerate:
        return f"longer than {MAX_UTTERANCE_SECONDS} s, so it has to be cut into utterances"
    return ""


def mp3_fault(path: Path, samples: int, rate: int) -> str:
    """Walks the frames. Without a Xing header, libsndfile guesses the length and reads no further."""
    position, size, held = _after_id3(path)[0], path.stat().st_size, 0
    per_frame, bit_rates = (1152, _MPEG1_KBPS) if rate >= 32_000 else (576, _MPEG2_KBPS)
    with path.open("rb") as file:
        file.seek(position)
        while layer_3 := re.match(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]([\x10-\xef])", file.read(3)):
            index, padding = (layer_3[1][0] >> 4) - 1, layer_3[1][0] >> 1 & 1
            position = file.seek(position + per_frame * 125 * bit_rates[index] // rate + padding)
            held += per_frame
            if held > samples + 6 * 1152:  # more than an encoder's delay and padding
                return "an MP3 that does not state its length, so it has to be converted to WAV or FLAC"
    return CUT_SHORT if position > size else ""


def sample_fault(wave: np.ndarray) -> str:
    if not len(wave):
        return "empty"
    if not np.isfinite(wave).all():
        return "has samples that are NaN or infinite"
    if np.abs(wave).max() > _LOUDEST:
        return "has samples far outside -1 to 1"
    if len(wave) < MIN_UTTERANCE_SECONDS * SAMPLE_RATE:
        return f"shorter than {MIN_UTTERANCE_SECONDS} s"
    levels = wave[: len(wave) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)
    return "silent" if (levels > _SILENCE).sum() * _FRAME < _LEAST_SOUND_SECONDS * SAMPLE_RATE else ""


def _after_id3(path: Path) -> tuple[int, bytes]:
    with path.open("rb") as file:
        start = 0
        while (head := file.read(4096)).startswith(b"ID3") and len(head) >= 10 and start < 2**26:
            start += 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(head[6:10])))
            file.seek(start)
        return start, head
