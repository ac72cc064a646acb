"""Audio files as blocks of samples. libsndfile seeks to the sample in its formats; FFmpeg reads the rest."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from vbe.errors import InputError

UNREADABLE = "damaged, or not audio in a known format"
CUT_SHORT = "cut short, as by an interrupted copy or download"

_BLOCK_SAMPLES = 2**24  # bounds the memory that a file with many channels takes
_SNDFILE = (b"RIFF", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM")
# FFmpeg also knows playlists, which would lead it to other files.
_CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,wav,wv"
# libsndfile reads a truncated file as far as it goes, and says so only in its log.
_LOGGED_SIZE = re.compile(r"^ *(?:data|SSND|Riff size) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_LOGGED_OGG_END = re.compile(r"^Ogg ?: (?:Junk after|Last page lacks|File ended unexp)", re.MULTILINE)
_STREAMED_SIZE = 0x7F000000  # programs that write to a pipe put a size near 2 or 4 GB in the header
_MPEG1_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


class Unusable(InputError):
    """Why one recording cannot be scored."""


@dataclass(frozen=True)
class Sound:
    rate: int
    channels: int
    seconds: float  # 0 where the file does not state it
    blocks: Callable[[int, float], Iterator[np.ndarray]]  # from a frame, up to so many: one column a channel


@contextmanager
def open_sound(path: Path) -> Iterator[Sound]:
    with path.open("rb") as raw:
        if raw.peek(4).startswith(_SNDFILE):
            try:
                # As text, a POSIX name that is not UTF-8 would be refused.
                with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as file:
                    _require_whole(file.extra_info)
                    if 0 < file.frames < 2**62:  # a streaming writer leaves the length out
                        seconds = file.frames / file.samplerate
                        yield Sound(file.samplerate, file.channels, seconds, partial(_sndfile_blocks, file))
                        return
            except (soundfile.SoundFileError, TypeError) as error:  # TypeError: a name that ends in .raw
                raise Unusable(UNREADABLE) from error
        import av  # slow to import

        try:
            with av.open(raw, options={"format_whitelist": _CONTAINERS}) as container:
                if not container.streams.audio or not (codec := container.streams.audio[0].codec_context):
                    raise Unusable(UNREADABLE)
                if not codec.sample_rate or not codec.channels:
                    raise Unusable(UNREADABLE)
                blocks = partial(_ffmpeg_blocks, container)
                yield Sound(codec.sample_rate, codec.channels, _stated_seconds(container), blocks)
        except (av.FFmpegError, ValueError) as error:  # ValueError: the rate changes on the way
            raise Unusable(UNREADABLE) from error


def _require_whole(log: str) -> None:
    sizes = [(int(stated), int(held)) for stated, held in _LOGGED_SIZE.findall(log)]
    if any(held + 1 < stated < _STREAMED_SIZE for stated, held in sizes) or _LOGGED_OGG_END.search(log):
        raise Unusable(CUT_SHORT)


def _sndfile_blocks(file: soundfile.SoundFile, first: int, count: float) -> Iterator[np.ndarray]:
    frames, step = range(first, int(min(first + count, file.frames))), _BLOCK_SAMPLES // file.channels
    if first and frames:
        file.seek(first)
    for start in frames[::step]:
        wanted = min(step, frames.stop - start)
        if len(block := file.read(wanted, dtype="float32", always_2d=True)) < wanted:
            raise Unusable(CUT_SHORT)
        yield block


def _stated_seconds(container: Any) -> float:
    """FFmpeg guesses the length of other formats, and of an MP3 without the header that gives its delay."""
    stream, kind = container.streams.audio[0], container.format.name.partition(",")[0]
    if kind == "matroska" and len(container.streams) == 1:
        return (container.duration or 0) / 1e6
    stated = kind in ("mov", "nistsphere", "flac") or (kind == "mp3" and stream.start_time)
    return float((stream.duration or 0) * stream.time_base) if stated else 0.0


def _ffmpeg_blocks(container: Any, first: int, count: float) -> Iterator[np.ndarray]:
    import av

    stream = container.streams.audio[0]
    rate, channels = stream.codec_context.sample_rate, stream.codec_context.channels
    floats, origin = av.AudioResampler("flt", rate=rate), (stream.start_time or 0) * stream.time_base
    if sought := first > 2 * rate:  # a second early, as a decoder takes a while to settle
        container.seek(math.floor((origin + first // rate - 1) / stream.time_base), stream=stream)
    parts: list[np.ndarray] = []
    at, held = 0, 0
    for frame in _whole_frames(container):
        if sought:
            at, sought = round(((frame.time or 0) - origin) * rate), False
        for piece in floats.resample(frame):
            samples = piece.to_ndarray().reshape(-1, channels)
            parts.append(samples[max(first - at, 0) : int(min(max(first + count - at, 0), len(samples)))])
            at, held = at + len(samples), held + parts[-1].size
        if at >= first + count:
            break
        if held >= _BLOCK_SAMPLES:
            yield np.concatenate(parts)
            parts, held = [], 0
    if held:
        yield np.concatenate(parts)


def _whole_frames(container: Any) -> Iterator[Any]:
    """Every frame. FFmpeg ends quietly where a file was cut, so that is looked for after the last one."""
    stream, reached, last = container.streams.audio[0], 0.0, b""
    mp3 = container.format.name == "mp3"
    for packet in container.demux(stream):
        if mp3 and packet.size and not bytes(packet).lstrip(b"\0").startswith(b"\xff"):
            continue  # a tag or padding
        last = bytes(packet) or last
        for frame in packet.decode():
            reached = (frame.time or 0) + frame.samples / frame.sample_rate
            yield frame
    padding = 1e-4 if container.format.name == "nistsphere" else 0.2  # that a lossy encoder may count in
    if reached + padding < _stated_seconds(container):
        raise Unusable(CUT_SHORT)
    if mp3 and re.match(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xef]", last):
        rate = stream.codec_context.sample_rate
        samples, bit_rates = (1152, _MPEG1_KBPS) if rate >= 32_000 else (576, _MPEG2_KBPS)
        if len(last) < samples * 125 * bit_rates[(last[2] >> 4) - 1] // rate:
            raise Unusable(CUT_SHORT)
