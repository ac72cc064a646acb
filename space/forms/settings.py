"""The options that are folded away in a form, and the Settings that they stand for."""

from collections.abc import Sequence
from typing import Any

from space.forms.field import Field, Values, text
from vbe.errors import BadField, InputError
from vbe.features.registry import CUES
from vbe.jobs.request import OPEN_SETTINGS, unquoted
from vbe.metrics.definitions import METRICS, UTILITY_OPTIONS
from vbe.settings import DEFAULTS, Settings
from vbe.tracks.purification import DEFAULT_VERIFIERS
from vbe.utility.base import measures

_UTILITY = {
    option: f"{METRICS[name].meaning.partition(':')[0].capitalize()} ({METRICS[name].label})"
    for option, name in UTILITY_OPTIONS.items()
}
_USUAL = [name for name, measure in measures().items() if measure.by_default]
_NUMBERS = {"seed": 0, "references": 1, "utility_subset": 1}  # and the least of each


def _features(label: str, names: Sequence[str]) -> Field:
    choices = {name: f"{name}: {CUES[name]}" for name in names}
    return Field("features", label, "Tick none for the defaults.", "checkbox", choices)


def _text(key: str, label: str, info: str, placeholder: str = "") -> Field:
    return Field(key, label, info, placeholder=placeholder, for_host=key not in OPEN_SETTINGS)


_CUES = _features("Ways to recognise a voice", list(CUES))
_VERIFIERS = _features("Verifiers", [*DEFAULT_VERIFIERS, "wavlm"])
_OTHERS = (
    Field(
        "utility",
        "What the speech lost",
        "WER comes from Whisper, and takes most of the time. The mean opinion score (MOS) comes from NISQA, "
        "whose weights are for non-commercial use only (CC BY-NC-SA 4.0).",
        "checkbox",
        _UTILITY,
        _USUAL,
    ),
    _text("utility_subset", "Utterances to measure that on", "A seeded subset is quicker.", "all"),
    _text("language", "Language", "Whisper's code for it.", DEFAULTS.language),
    _text("references", "References a speaker", "Utterances that the attacker knows.", "a third, up to 10"),
    _text("seed", "Seed", "It decides every random choice.", str(DEFAULTS.seed)),
    _text(
        "speakers", "Speaker pattern", "A regular expression whose group finds the speaker in a path or id."
    ),
    _text(
        "models", "Your own models", "NAME=FOLDER, a saved attacker's path or file.py:name, joined by commas."
    ),
    _text("whisper", "Whisper", "A size such as tiny, a hub id or a folder.", "small"),
    _text("asr", "Another recogniser", "A CTC model's hub id or folder, in place of Whisper."),
    _text("emotion", "Emotion classifier", "A hub id or a folder. Empty fits one to the original speech."),
    _text("nisqa", "NISQA's weights", "A file. Empty downloads them."),
)


def settings_fields(effective: Sequence[str] | None, *, verifying: bool) -> list[Field]:
    """`effective` is as an action's `settings`."""
    if effective is not None:
        return [one for one in _OTHERS if effective and one.key in (*effective, "seed")]
    return [
        _VERIFIERS if verifying else _CUES,
        *(one for one in _OTHERS if not (verifying and one.key == "references")),
    ]


def settings_of(values: Values, fields: Sequence[Field]) -> Settings:
    """What was left alone stays a default, which is skipped with a note if its model cannot be had."""
    chosen: dict[str, Any] = {}
    for one in fields:
        key, typed = one.key, text(values, one.key)
        if key == "utility" and set(values.get(key, _USUAL)) != set(_USUAL):
            chosen[key] = values[key]
        elif key in ("features", "models") and typed:
            given = values[key] if key == "features" else map(unquoted, typed.split(","))
            chosen["features"] = [*chosen.get("features", ()), *given]
        elif key in _NUMBERS and typed:
            if not (typed.isdecimal() and len(typed) < 100 and int(typed) >= _NUMBERS[key]):
                raise BadField(key, f"Give a whole number, {_NUMBERS[key]} or more.")
            chosen[key] = int(typed)
        elif one.kind == "text" and typed:
            chosen[key] = unquoted(typed)
        try:
            Settings(**chosen)
        except InputError as error:
            raise BadField(key, str(error)) from error
    return Settings(**chosen)


def values_of(settings: Settings, fields: Sequence[Field]) -> dict[str, list[str]]:
    """What to fill the fields with, to get these settings again."""
    offered = {name for one in fields if one.key == "features" for name in one.choices}
    specs = [str(spec) for spec in settings.feature_specs]
    return {
        **{key: [str(value)] for key, value in vars(settings).items() if value != getattr(DEFAULTS, key)},
        "features": [spec for spec in specs if spec in offered],
        "models": [",".join(spec for spec in specs if spec not in offered)],
        "utility": list(_USUAL if settings.utility is None else settings.utility),
    }
