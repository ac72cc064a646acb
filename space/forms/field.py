"""A form's words, and one of its fields as `templates/forms.html` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

# What a browser sends for each field: the text, or the choices that are ticked.
Values = Mapping[str, Sequence[str]]
Words = tuple[str, str]  # a label, and a line of help


@dataclass(frozen=True)
class Form:
    action: str
    title: str
    about: str
    shown: Mapping[str, Words]
    folded: Mapping[str, Words]
    either: tuple[str, ...] = ()  # fields of which one at least must be filled


@dataclass(frozen=True)
class Field:
    key: str  # the argument or setting that it fills
    label: str
    info: str = ""
    kind: Literal["text", "files", "radio", "checkbox", "select"] = "text"
    choices: Mapping[str, str] = field(default_factory=dict)  # labels by value
    default: Sequence[str] = ()
    placeholder: str = ""
    optional: bool = False
    for_host: bool = False


def text(values: Values, key: str) -> str:
    return "".join(values.get(key, ())).strip()
