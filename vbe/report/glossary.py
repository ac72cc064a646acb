"""Every abbreviation and term of art, in a newcomer's words."""

import re

from vbe.features.registry import CUES
from vbe.metrics.definitions import METRICS

GLOSSARY = {
    **{metric.label: metric.explanation for metric in METRICS.values() if metric.meaning},
    "original": "the speech before anonymisation, for comparison; not the system's result",
    "ignorant": "the attacker compares anonymised speech with original references",
    "lazy-informed": "the attacker's references are anonymised too",
    "reference-informed": "the attacker has also learnt from those labelled references",
    "semi-informed": "the attacker has also trained on other speakers' anonymised speech",
    "other-trained": "the attacker has trained on speech that is unlike the system's",
    "pooled": "the paper's split, in which references and inputs may share a recording, and so a room",
    **CUES,
    "fusion": "all the cues of the voice combined",
}
# The longest first, since one term may begin with another.
TERM = re.compile(
    rf"(?<![\w-])({'|'.join(map(re.escape, sorted(GLOSSARY, key=len, reverse=True)))})(?![\w-])"
)


def terms_in(text: str) -> dict[str, str]:
    found = set(TERM.findall(text))
    return {term: meaning for term, meaning in GLOSSARY.items() if term in found}
