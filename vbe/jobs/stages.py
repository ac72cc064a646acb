"""What a stage of the work is called on a page and in the terminal."""

from vbe.baselines.anonymisers import ANONYMISERS
from vbe.baselines.protections import PROTECTIONS
from vbe.baselines.purifiers import PURIFIERS
from vbe.features.registry import FEATURES

_TITLES = {
    **{name: f"computing {feature.meaning}" for name, feature in FEATURES.items()},
    **{name: f"anonymising with the {name} baseline" for name in ANONYMISERS},
    **{name: f"protecting with the {name} baseline" for name in PROTECTIONS},
    **{name: f"purifying with the {name} baseline" for name in PURIFIERS},
    "whisper": "transcribing the speech",
    "nisqa": "rating the sound quality",
    "emotion": "recognising the emotions",
    "ranks and intervals": "computing ranks and intervals",
}


def title_of(stage: str) -> str:
    """A model or a baseline names its stage after itself, perhaps with a detail after a comma."""
    name, comma, detail = stage.partition(", ")
    if name.startswith("checking ") and not detail:
        return f"checking the {name.removeprefix('checking ')} speech"
    return _TITLES.get(name, name) + comma + detail


def download_title(name: str, done: int, total: int) -> str:
    amount = f": {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total >= 1e6 else ""
    return f"downloading {name}, once only{amount}"
