"""Text in the form in which word errors are counted."""

import unicodedata
from collections.abc import Callable
from functools import cache

# Written without spaces between words. As in the Whisper paper, each character then counts as a word.
UNSPACED_LANGUAGES = frozenset({"bo", "ja", "km", "lo", "my", "th", "yue", "zh"})


def normalise(text: str, language: str) -> str:
    """Whisper's English normaliser for English, and its basic one otherwise. One space parts the words."""
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")  # it knows contractions only by the plain one
    return " ".join(_normaliser(language)(text).split())


@cache
def _normaliser(language: str) -> Callable[[str], str]:
    from vbe.utility.whisper.package import whisper_module

    normalizers = whisper_module("normalizers")
    if language == "en":
        return normalizers.EnglishTextNormalizer()
    basic = normalizers.BasicTextNormalizer(split_letters=language in UNSPACED_LANGUAGES)
    basic.clean = _without_symbols
    return basic


def _without_symbols(text: str) -> str:
    """Whisper's own step also blanks combining marks, which cuts Hindi words apart at their vowels."""
    letters = unicodedata.normalize("NFKC", text)
    return "".join(" " if unicodedata.category(letter)[0] in "SP" else letter for letter in letters)
