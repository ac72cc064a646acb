"""Every abbreviation and term of art, in a newcomer's words."""

import re

from vbe.features.registry import FEATURES
from vbe.metrics.definitions import METRICS

GLOSSARY = {
    **{metric.label: metric.explanation for metric in METRICS.values() if metric.meaning},
    "original": "the speech before anonymisation, for comparison; not the system's result",
    "ignorant": "the attacker compares anonymised speech with original references",
    "lazy-informed": "the attacker's references are anonymised too",
    "semi-informed": "the attacker has also trained on other speakers' anonymised speech",
    **{name: feature.meaning for name, feature in FEATURES.items()},
    "fusion": "the trained attackers combined",
}


def terms_in(text: str) -> dict[str, str]:
    return {
        term: meaning for term, meaning in GLOSSARY.items() if re.search(rf"(?<![\w-]){term}(?![\w-])", text)
    }
