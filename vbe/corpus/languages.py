"""Which language speech is in, by the codes that Whisper takes."""

import re

from vbe.corpus.speech import Utterance

_OTHER_CODES = {"cn": "zh", "jp": "ja"}  # as VoicePrivacy names its sets


def language_of(utterance: Utterance) -> str:
    """From a label such as de or zh-CN. Empty if there is no such label."""
    return _code(utterance.language or "", r"([a-z]{2}|yue)([-_].*)?")


def language_of_set(name: str) -> str:
    """From a VoicePrivacy folder's name, such as de_test_trials_mixed. Empty for libri_test_trials_f."""
    return _code(name, r"([a-z]{2})_(dev|test)(_.*)?")


def _code(text: str, form: str) -> str:
    found = re.fullmatch(form, text)
    return _OTHER_CODES.get(found[1], found[1]) if found else ""
