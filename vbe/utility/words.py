"""Text in the form in which word errors are counted."""

import unicodedata
from collections.abc import Callable
from functools import cache

# Written without spaces between words. As in the Whisper paper, each character then counts as a word.
UNSPACED_LANGUAGES = frozenset({"bo", "ja", "km", "lo", "my", "th", "yue", "zh"})
OPTIONAL_VOWEL_MARKS = frozenset({"ar", "fa", "he", "ur"})
_SERBIAN = "абвгдђежзијклљмнњопрстћуфхцчџш", "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š"
_OTHER_LETTERS = {
    "ru": {ord("\N{CYRILLIC SMALL LETTER IO}"): "\N{CYRILLIC SMALL LETTER IE}"},
    "sr": dict(zip(map(ord, _SERBIAN[0]), _SERBIAN[1].split(), strict=True)),
}


def normalise(text: str, language: str) -> str:
    """Whisper's English normaliser for English, and its basic one otherwise. One space parts the words."""
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")  # it knows contractions only by the plain one
    text = _one_spelling(unicodedata.normalize("NFKC", text).lower(), language) if language != "en" else text
    return " ".join(_normaliser(language)(text).split())


def _one_spelling(text: str, language: str) -> str:
    """Where a language is written in several ways, so that the recogniser's choice is no error."""
    if language in ("zh", "yue"):
        return _simplifier()(text).replace("著", "着")  # Taiwan writes the first for both
    if language in OPTIONAL_VOWEL_MARKS:
        return "".join(
            one for one in text if unicodedata.category(one) != "Mn" and one != "\N{ARABIC TATWEEL}"
        )
    return text.translate(_OTHER_LETTERS.get(language, {}))


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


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
