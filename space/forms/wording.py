"""The core's messages name the command line's flags. On a page they must name the form's fields."""

import re

from space.forms.layout import layout_of
from space.forms.words import FORMS
from vbe.settings import DEFAULTS
from vbe.store.runs import Visitor

_FLAG = re.compile(r"(?<![^\s(`])`?--([a-z]+(?:-[a-z]+)*)(?![\w/-]|\.\w)`?")
_LAYOUTS = {action: layout_of(form) for action, form in FORMS.items()}


def in_form_words(message: str, visitor: Visitor, action: str = "") -> str:
    """By the labels of that action's form. What is no flag of ours, such as tar's, is left alone."""
    layouts = [_LAYOUTS[action]] if action in _LAYOUTS else []

    def label(flag: re.Match[str]) -> str:
        key = flag[1].replace("-", "_")
        for layout in (*layouts, *_LAYOUTS.values()):
            for field in (one for one in layout.fields if one.key == key):
                if field.for_host and not visitor.host:
                    return f"“{field.label}” (which only the host can give)"
                folded = layout in layouts and field in (*layout.folded, *layout.settings)
                return f"“{field.label}”{' (under More options)' if folded else ''}"
        return f"the command line's “{flag[1]}” option" if key in vars(DEFAULTS) else flag[0]

    return _FLAG.sub(label, message)


def opening_flag(message: str) -> str:
    """The field whose own value a message is about, if it says so by starting with its flag."""
    return found[1].replace("-", "_") if (found := _FLAG.match(message)) else ""
