"""Every figure of a run, from its evidence alone. Nothing here changes the evidence that it is given."""

from vbe.tracks.disclosed import derive_privacy, measure_privacy
from vbe.tracks.evidence import Evidence
from vbe.tracks.outcome import Figures
from vbe.tracks.utility import measure_utility
from vbe.tracks.verification import derive_purification, measure_purification


def completed(track: str, evidence: Evidence) -> Evidence:
    """With its ranks, verifier scores and calibrated thresholds derived afresh from its vectors."""
    return evidence | {"privacy": derive_privacy, "purification": derive_purification}[track](evidence)


def measure(track: str, evidence: Evidence) -> Figures:
    """From completed evidence, as the store holds it."""
    main = {"privacy": measure_privacy, "purification": measure_purification}[track]
    return main(evidence) | measure_utility(evidence)
