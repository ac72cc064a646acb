"""Every figure of a run, from its evidence alone."""

from vbe.tracks.evidence import Evidence
from vbe.tracks.outcome import Figures
from vbe.tracks.scenarios import measure_privacy
from vbe.tracks.utility import measure_utility
from vbe.tracks.verification import measure_purification


def measure(track: str, evidence: Evidence) -> Figures:
    main = {"privacy": measure_privacy, "purification": measure_purification}[track]
    return main(evidence) | measure_utility(evidence)
