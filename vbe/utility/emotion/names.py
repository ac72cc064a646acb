"""One name for each emotion, however a corpus or a classifier spells it."""

_SPELLINGS = {
    "angry": ("ang", "anger"),
    "disgusted": ("dis", "disgust"),
    "fearful": ("fea", "fear"),
    "happy": ("hap", "happiness", "joy"),
    "neutral": ("neu", "neutrality"),
    "sad": ("sadness",),
    "surprised": ("sur", "surprise"),
    "": ("xxx", "unknown", "none", "nan", "n/a", "-"),  # IEMOCAP writes xxx where its listeners disagree
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def emotion_of(label: str | None) -> str:
    """Empty where there is none."""
    plain = (label or "").strip().lower()
    return _NAMES.get(plain, plain)
