"""A form's fields, from its words and its action."""

from dataclasses import dataclass

from space.forms.field import Field, Form, Words
from space.forms.settings import settings_fields
from space.forms.words import CHOICES, ENTRY
from vbe.jobs.actions import ACTIONS
from vbe.jobs.opening import STANDARD


@dataclass(frozen=True)
class Layout:
    shown: list[Field]
    about: list[Field]
    folded: list[Field]
    settings: list[Field]

    @property
    def fields(self) -> list[Field]:
        return [*self.shown, *self.about, *self.folded, *self.settings]


def layout_of(form: Form) -> Layout:
    action = ACTIONS[form.action]
    if action.hosting:
        default = [STANDARD] if form.action == STANDARD else []
        about = [Field("name", "Name", default=default, placeholder="Lower-case letters, digits and dashes")]
    else:
        about = [
            Field("name", "Name", "The run appears under it in the history.", placeholder="the file's name"),
            Field(
                "public",
                "Publishing",
                "Others then see the figures, speaker ids and transcripts, but no audio or embeddings.",
                "checkbox",
                {"yes": "Publish it on the board" if form is ENTRY else "Publish the results"},
                ["yes"] if form is ENTRY else [],
            ),
        ]
    return Layout(
        [_field(form, key, words) for key, words in form.shown.items()],
        about,
        [_field(form, key, words) for key, words in form.folded.items()],
        settings_fields(action.settings, verifying="protected" in action.files),
    )


def _field(form: Form, key: str, words: Words) -> Field:
    action = ACTIONS[form.action]
    if key in action.files:
        return Field(key, *words, "files", optional=key not in (*action.needs, *form.either))
    if key in CHOICES:
        return Field(key, *words, "radio", {one: one or "all" for one in CHOICES[key]}, CHOICES[key][:1])
    return Field(key, *words, "select" if key == "benchmark" else "text")
