"""Bytes as text, or the name of what they are instead."""

import re
import unicodedata

import charset_normalizer

_BINARY = {
    rb"PK\x03\x04.{26}(\[Content_Types\]|xl/|_rels/|docProps/|mimetype)": "an office document",
    rb"\xd0\xcf\x11\xe0": "an office document",
    rb"PK\x03\x04.{26,200}?\.npy|\x93NUMPY": "a NumPy file",
    rb"PK\x03\x04.{26,200}?data\.pkl": "a PyTorch file",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a compressed archive",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1\0|\xff{4}": "an Arrow file",
    rb"SQLite format 3\0": "an SQLite database",
    rb'.{4}\0{4}\{"': "a safetensors file",
    rb"\S+ \0B[FDC][VM]": "a Kaldi ark file",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|ID3[\x02-\x04]|\0...ftyp|\x1aE\xdf\xa3|NIST_1A\n": "audio",
}
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")
_GARBLED = re.compile(r"[\xa1-\xff]{5}")  # what other alphabets become when they are taken for Windows-1252


class NotText(Exception):
    """Says what the bytes are."""


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    for magic, kind in _BINARY.items():
        if re.match(magic, data, re.DOTALL):
            raise NotText(kind)
    # The first encoding that decodes it is wanted. Scored for plausibility, short UTF-8 is often misjudged.
    best = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=float("inf"), cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if best and _CONTROLS.search(str(best), 0, 4096):
        raise NotText("binary data of an unknown kind")
    if best is None or (best.encoding == "cp1252" and _GARBLED.search(str(best))):
        raise NotText("binary data, or text in another encoding than UTF-8, UTF-16 and Windows-1252")
    text = str(best).replace("\r\n", "\n").replace("\r", "\n")
    return normal(text.replace("\0", "").replace("\ufeff", ""))  # files joined end to end have several marks


def normal(text: str) -> str:
    """macOS spells an accented letter as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", text)


def printable(name: str) -> str:
    return normal(name.encode(errors="replace").decode())
