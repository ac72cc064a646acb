"""Training a model from speech at the places that the user named."""

from collections.abc import Sequence

from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.neural.train import train_network
from vbe.corpus.opening import Location, open_training, path_of
from vbe.errors import InputError
from vbe.features.saved import ATTACKERS, Description
from vbe.limits import DESKTOP
from vbe.progress import SILENT, Progress


def train_attacker(
    speech: Location | Sequence[Location],
    out: Location,
    recipe: Recipe | None = None,
    *,
    speakers: str | None = None,
    device: str = "auto",
    progress: Progress = SILENT,
) -> Description:
    """Train an attacker on other speakers' speech, and save it in the folder `out`, which is then a feature.

    After an interruption, the same call resumes.
    """
    folder = path_of(out)
    ATTACKERS.check_unused(folder)
    with open_training(speech, speakers, DESKTOP, progress) as training:
        if training is None:
            raise InputError("No speech was named: give a folder to train on.")
        for item in training.left_out:
            progress.note(f"Warning: left out {item.name} ({item.reason}).")
        return train_network(training, folder, recipe or Recipe(), device=device, progress=progress)
