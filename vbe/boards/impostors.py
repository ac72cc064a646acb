"""A purifier's score on a board. ARR alone would go to an output that passes as anyone."""

import numpy as np

from vbe.metrics.arr import mean_over_verifiers
from vbe.metrics.intervals import Estimate, Speakers, rate_interval
from vbe.tracks.evidence import Evidence, Split, Threshold
from vbe.tracks.verification import version_scores


def net_restoration(evidence: Evidence) -> Estimate:
    """The verifiers' mean ARR, less the share by which the entry lets in more impostors than clean speech."""
    return mean_over_verifiers([_net(evidence, verifier) for (verifier,) in evidence.all(Threshold)])


def _net(evidence: Evidence, verifier: str) -> Estimate:
    own, others, threshold = {}, {}, evidence.get(Threshold, verifier).value
    for version, scores in version_scores(evidence, verifier).items():
        passed = scores.rows(slice(None)) >= threshold
        own[version] = passed[np.arange(len(passed)), scores.own]
        others[version] = (passed.sum(axis=1) - own[version]) / max(scores.references - 1, 1)
    # Among the blocked utterances alone, or the rest could be spoilt to bring the impostor rate down.
    blocked, speakers = ~own["protected"], Speakers(evidence.get(Split).of("test")[1])
    restored, usual, found = (
        speakers.ratios(one * blocked, blocked)
        for one in (own["purified"], others["clean"], others["purified"])
    )
    excess = (found - usual).clip(0) / (1 - usual).clip(1e-9)  # 1 if it passes as everyone
    return rate_interval((restored - excess).clip(0), len(np.unique(speakers.index[blocked])), blocked.sum())
