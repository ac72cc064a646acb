"""Terms in HTML. Each is explained once in a page, and the explanation opens where the term is pointed at."""

import re

from markupsafe import Markup

from vbe.report.glossary import GLOSSARY, TERM

_IDS = {term: f"term-{at}" for at, term in enumerate(GLOSSARY)}
_POINTER = Markup('<button type="button" class="term" popovertarget="{}" title="{}">{}</button>')
_MEANING = Markup('<p class="meaning" id="{}" popover><b>{}</b>: {}.</p>')


def pointed(text: str) -> Markup:
    """Plain text, with each of its terms as a button."""
    parts = enumerate(TERM.split(text))
    return Markup().join(
        _POINTER.format(_IDS[one], GLOSSARY[one], one) if at % 2 else one for at, one in parts
    )


def with_meanings(html: str) -> Markup:
    """HTML, then the explanations that it points at. They lie outside any fold, which would hide them."""
    used = set(re.findall(r'popovertarget="(term-\d+)"', html))
    meanings = (_MEANING.format(key, term, GLOSSARY[term]) for term, key in _IDS.items() if key in used)
    return Markup(html) + Markup('<div class="vbe">{}</div>').format(Markup().join(meanings))
