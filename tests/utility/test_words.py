import subprocess
import sys

import pytest

from vbe.utility.words import normalise


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("forty two", "42"),
        ("FORTY TWO", "Forty-two."),
        ("MISTER SMITH DOESN'T KNOW", "Mr. Smith does not know!"),
        ("He doesn\N{RIGHT SINGLE QUOTATION MARK}t", "he doesn't"),
        ("COLOUR", "color"),
        ("", " ?! "),
    ],
)
def test_english_spellings_of_the_same_words_agree(one, other):
    assert normalise(one, "en") == normalise(other, "en")


def test_different_words_stay_different():
    assert (normalise("Forty two", "en"), normalise("forty three", "en")) == ("42", "43")


def test_english_is_what_openai_whisper_gives(said):
    from whisper.normalizers import EnglishTextNormalizer

    theirs = EnglishTextNormalizer()
    assert all(normalise(text, "en").split() == theirs(text).split() for text in said.values())


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("de", " Über  zwei Straßen! ", "über zwei straßen"),
        ("fr", "forty two", "forty two"),
        ("zh", "你好\N{FULLWIDTH COMMA}世 界。", "你 好 世 界"),
        ("ja", "がっこう", "が っ こ う"),
        ("hi", "नमस्ते, दुनिया।", "नमस्ते दुनिया"),
        ("th", "น้ำดี", "น้ํ า ดี"),
    ],
)
def test_other_languages(language, text, words):
    assert normalise(text, language) == words


def test_normalising_does_not_import_torch():
    code = (
        "from vbe.utility.words import *; import sys; print(normalise('Two', 'en'), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "False"]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("zh", "我们今天学习这个问题", "我們今天學習這個問題。"),
        ("zh", "他看着里面说什么", "他看著裡面說什麼"),
        ("sr", "Ljubav i čudo", "Љубав и чудо"),
        ("ru", "ещё", "еще"),
        ("ar", "كَتَبَ", "كتب"),
    ],
)
def test_another_script_or_spelling_is_no_error(language, one, other):
    assert normalise(one, language) == normalise(other, language) != normalise(one[1:], language)
