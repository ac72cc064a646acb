"""Training a model from speech at the places that the user named."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from vbe.attackers.neural.recipe import Recipe
from vbe.attackers.neural.train import train_network
from vbe.baselines.purifiers.bridge import saved as bridges
from vbe.baselines.purifiers.bridge.training.recipe import PurifierRecipe
from vbe.corpus.opening import Location, open_training, opened, path_of
from vbe.corpus.speech import Utterance
from vbe.errors import InputError
from vbe.features.saved import ATTACKERS, Description
from vbe.limits import DESKTOP
from vbe.models.device import resolve_device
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


def train_purifier(
    clean: Location | Sequence[Location],
    protected: Location | Sequence[Location],
    out: Location,
    recipe: PurifierRecipe | None = None,
    *,
    speakers: str | None = None,
    device: str = "auto",
    progress: Progress = SILENT,
) -> bridges.Description:
    """Train the bridge on other speakers' pairs, and save it in `out`. It is then the purifier `bridge=out`.

    Several protected folders share one clean folder, or have one each. After an interruption, the same
    call resumes.
    """
    folder, device = path_of(out), resolve_device(device)
    bridges.BRIDGES.check_unused(folder)
    cleans, protecteds = ([one] if isinstance(one, str | Path) else list(one) for one in (clean, protected))
    if not protecteds or len(cleans) not in (1, len(protecteds)):
        raise InputError("Give --protected at least once, and --clean either once or as often.")
    with ExitStack() as stack:
        versions: list[tuple[Utterance, Utterance]] = []
        for before, after in zip(cycle(cleans), protecteds, strict=False):
            given = stack.enter_context(
                opened({"clean": before, "protected": after}, speakers, DESKTOP, progress)
            )
            if left_out := given["protected"].left_out:
                first = f"{left_out[0].name} ({left_out[0].reason})"
                progress.note(f"Warning: left out {len(left_out)} protected files, such as {first}.")
            pairs = list(zip(given["clean"].utterances, given["protected"].utterances, strict=True))
            if all(one.digest == other.digest for one, other in pairs):
                raise InputError(f"{after} holds the same audio as {before}: give its protected version.")
            versions += pairs
        from vbe.baselines.purifiers.bridge.training.train import train_bridge

        return train_bridge(versions, folder, recipe or PurifierRecipe(), device, progress)
