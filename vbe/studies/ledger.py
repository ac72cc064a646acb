"""Which runs a study has, so that it resumes and can be extended."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from vbe import __version__
from vbe.corpus.speech import Corpus
from vbe.db import studies as queries
from vbe.errors import InputError
from vbe.store.database import reading
from vbe.store.records import Run
from vbe.store.runs import MAX_NAME, Filing, checked_name, get_run, save
from vbe.tracks.outcome import Outcome, fingerprint, rows


def study_runs(name: str, owner: str | None = None) -> list[Run]:
    return [get_run(run_id) for run_id in study_run_ids(name, owner)]


def study_run_ids(name: str, owner: str | None = None) -> list[int]:
    """The newest run of each system, on the speech and settings that the study last had."""
    with reading() as connection:
        places = queries.places(connection, name, owner)
    return list(
        {one["system"]: run_id for run_id, one in places if one["basis"] == places[-1][1]["basis"]}.values()
    )


def tag(run: Run) -> dict[str, Any]:
    """What a run says of its place in a study."""
    return run.provenance.get("study", {})


def default_name(systems: Iterable[str]) -> str:
    """The same command then resumes the same study."""
    joined = ", ".join(systems)
    return joined if len(joined) <= MAX_NAME else f"{joined[: MAX_NAME - 10]}… {fingerprint([[joined]])[:8]}"


def audio_of(*corpora: Corpus | None) -> str:
    return fingerprint(
        (u.id, u.speaker, u.recording, u.text, u.digest) for c in corpora if c for u in c.utterances
    )


@dataclass
class Ledger:
    name: str
    filing: Filing

    def __post_init__(self) -> None:
        self.name = checked_name(self.name)
        self.earlier = {tag(run)["system"]: run for run in study_runs(self.name, self.filing.owner)}
        self._basis, self._reuse, self._runs = "", True, dict[str, Run]()

    def settle(self, systems: Collection[str], trial: Outcome, *speech: object) -> None:
        """State what all systems share, with the models that `trial` loaded. Runs that differ drop out."""
        settings = trial.settings
        models = [
            (name, card["revision"], card["recipe"]) for name, card in trial.provenance["models"].items()
        ]
        shared = {
            key: value for key, value in settings.shareable().items() if key not in ("device", "cluster")
        }
        self._basis = fingerprint([(__version__, shared, models, *speech)])
        self._reuse = not settings.runs_code  # the user's models may have been edited
        self._runs = {name: run for name, run in self.earlier.items() if tag(run)["basis"] == self._basis}
        if lost := [name for name in self.earlier if name not in self._runs and name not in systems]:
            before = self.earlier[lost[0]].provenance["settings"]
            changed = [key for key, value in shared.items() if str(before.get(key)) != str(_listed(value))]
            cause = (
                f"another --{changed[0].replace('_', '-')}"
                if changed
                else "other speech, other models or another vbe"
            )
            raise InputError(
                f"The study {self.name} was made with {cause}: repeat its options, or name {lost[0]} and its "
                "other systems again, or use another --name."
            )

    def run(self, system: str, audio: str, evaluate: Callable[[], Outcome], **about: Any) -> None:
        """Evaluate and store a system, unless the study has this very audio already."""
        stored = self._runs.get(system)
        unchanged = stored if stored and tag(stored)["audio"] == audio else None
        if unchanged and self._reuse:
            return
        outcome = evaluate()
        if not (unchanged and unchanged.metrics == rows(outcome.figures)):
            place = {"name": self.name, "system": system, "basis": self._basis, "audio": audio}
            outcome.provenance["study"] = place | about
            self._runs[system] = save(outcome, system[:MAX_NAME], self.filing)

    @property
    def run_ids(self) -> list[int]:
        return [run.id for run in self._runs.values()]


def _listed(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value
