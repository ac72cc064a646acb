"""One look at a request's inputs, which knows the field that each finding belongs to."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vbe.corpus.opening import opened
from vbe.corpus.speech import Corpus
from vbe.errors import BadField, InputError
from vbe.jobs.check import Findings
from vbe.limits import Limits
from vbe.progress import SILENT, Progress
from vbe.settings import Settings
from vbe.tracks.outcome import Outcome

_VERSIONS = {"train": "training", "enrol": "enrolment", "audio": "submitted"}  # as messages call them


@dataclass
class Inspection(Progress):
    files: Mapping[str, str]
    options: Mapping[str, str]
    settings: Settings
    limits: Limits
    stack: ExitStack
    findings: Findings = field(default_factory=Findings)

    def note(self, message: str) -> None:
        if message.startswith("Warning: ") and message[9:] not in self.findings.warnings:
            self.findings.warnings.append(message[9:])

    def outcome(self, track: str) -> Outcome:
        return Outcome(track, "audio", self.settings, self)

    @contextmanager
    def about(self, *fields: str) -> Iterator[None]:
        """An error belongs to the field whose file it names first, or else to the last of them."""
        try:
            yield
        except BadField:
            raise
        except InputError as error:
            names = {key: self.files[key] for key in reversed(fields) if key in self.files}
            if self.limits.confined:
                names = {key: Path(path).name for key, path in names.items()}
            named = {
                key: (str(error).find(name), -len(name)) for key, name in names.items() if name in str(error)
            }
            raise BadField(min(named, key=named.__getitem__, default=fields[-1]), str(error)) from error

    def speech(self, *fields: str, known: Mapping[str, str] | None = None) -> dict[str, Corpus]:
        """Those of the fields that were given, paired with each other."""
        if not (given := {key: _VERSIONS.get(key, key) for key in fields if key in self.files}):
            return {}
        sources = {version: self.files[key] for key, version in given.items()}
        with self.about(*given):
            found = self.stack.enter_context(
                opened(sources, self.settings.speakers, self.limits, SILENT, known)
            )
        for key, version in given.items():
            self.findings.found[key] = self.described(version, found[version], len(given) > 1)
        return {key: found[version] for key, version in given.items()}

    def described(self, version: str, corpus: Corpus, paired: bool) -> str:
        self.outcome("privacy").leave_out(f"the {version} speech", corpus.left_out)
        count, texts = len(corpus.utterances), sum(u.text is not None for u in corpus.utterances)
        return f"{corpus.describe()}, {f'{count} pairs, ' if paired else ''}{texts or 'no'} transcripts"
