"""Every metric, declared once. Columns, units, the glossary, comparisons and options all derive from here."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


class Basis(Enum):
    """What a metric is computed from. Two values are comparable if that, and the model, are the same."""

    RANKS = auto()  # the inputs and the number of references
    SCORES = auto()  # the same, with every input's score against every reference
    TRIALS = auto()  # the pairs of input and enrolled speaker
    VERIFICATION = auto()  # the tested utterances
    UTILITY = auto()  # the scored utterances, and whatever they are scored against


RANKS, SCORES, TRIALS, VERIFICATION, UTILITY_OF = Basis


@dataclass(frozen=True)
class Definition:
    label: str
    unit: Literal["bits", "%", "count", "p", "score", ""]  # "%" is stored as a fraction
    basis: Basis
    better: Literal["lower", "higher"] | None = None  # for the system under test
    meaning: str = ""
    compared: bool = False  # between runs
    better_for: str = ""  # where two kinds of system want opposite things
    # Where it is not part of a track's core: a function from Ranks, Scores or Trials to an Estimate (or to
    # several, by name), or a UtilityMeasure. It is then computed, stored and shown with no other change.
    source: str = ""
    chance: float | None = (
        None  # what guessing gives. If that depends on the data, it is a metric, NAME_floor
    )
    option: str = ""  # what --utility calls it, if not by its name

    @property
    def title(self) -> str:
        return f"{self.label} {self.unit}" if self.unit in ("bits", "%") else self.label

    @property
    def explanation(self) -> str:
        whom = self.better_for and f" for {self.better_for}"
        return f"{self.meaning}. {self.better.capitalize()} is better{whom}" if self.better else self.meaning


# fmt: off
METRICS = {
    "mean_disclosure": Definition("MeanD", "bits", RANKS, "lower",
        "mean disclosure: the bits of a speaker's identity that a rank gives away", compared=True),
    "max_disclosure": Definition("MaxD", "bits", RANKS, "lower",
        "maximum disclosure: the bits given away by the most telling rank"),
    "identification_rate": Definition("IdR", "%", RANKS, "lower",
        "identification rate: how often the right speaker is ranked first", compared=True),
    "rank_spread": Definition("RS", "%", RANKS, None,
        "rank spread: the share of ranks that occur more often than chance"),
    "mean_disclosure_fit": Definition("MeanD fitted", "bits", RANKS, "lower"),
    "max_disclosure_fit": Definition("MaxD fitted", "bits", RANKS, "lower"),
    "identification_rate_fit": Definition("IdR fitted", "%", RANKS, "lower"),
    "rank_spread_fit": Definition("RS fitted", "%", RANKS),
    "fit_p": Definition("Fit p", "p", RANKS, None,
        "under 0.05, the beta-binomial does not fit this histogram, so prefer the unfitted figures"),
    "mean_disclosure_floor": Definition("Floor", "", RANKS, None,
        "the MeanD that purely random ranks would score on this much data"),
    "max_disclosure_floor": Definition("MaxD floor", "bits", RANKS),
    "permutation_p": Definition("Leak p", "p", RANKS, None,
        "how often a random pairing of speakers discloses as much; under 0.05 shows a leak"),
    "reference_count": Definition("N", "count", RANKS, None,
        "the number of reference speakers that the attacker chooses among"),
    "input_count": Definition("Inputs", "count", RANKS),
    # These stand in the strongest attacker's rows, and allow for its being the best of many.
    "strongest_mean_disclosure": Definition("Strongest MeanD", "bits", RANKS, "lower"),
    "strongest_identification_rate": Definition("Strongest IdR", "%", RANKS, "lower"),
    "strongest_p": Definition("Leak p of all attackers", "p", RANKS),
    "attacker_count": Definition("Attackers", "count", RANKS),
    "across_recordings": Definition("Across recordings", "%", RANKS),

    "eer": Definition("EER", "%", TRIALS, "higher",
        "equal error rate of speaker verification; 50% is guessing", compared=True),
    "rocch_eer": Definition("ROCCH-EER", "%", TRIALS, "higher",
        "the EER on the convex hull of the ROC", source="vbe.metrics.calibration:rocch_eer", chance=0.5),
    "cllr": Definition("Cllr", "score", TRIALS, None,
        "the cost of taking the scores for log-likelihood ratios; it says nothing of privacy unless they are",
        source="vbe.metrics.calibration:cllr", chance=1),
    "cllr_min": Definition("Cllr min", "score", TRIALS, "higher",
        "Cllr after the best calibration, so it suits any scores", source="vbe.metrics.calibration:cllr_min",
        chance=1),
    "linkability": Definition("Linkability", "score", TRIALS, "lower",
        "D_sys, from 0 to 1: how far apart the scores of targets and of others lie. Vauquier et al. use this "
        "word for our IdR", source="vbe.metrics.linkability:linkability"),
    "linkability_floor": Definition("Linkability by chance", "score", TRIALS),
    "singling_out": Definition("Singling out", "%", SCORES, "lower",
        "how often a threshold on the likeness to one reference passes just one speaker's input, whoever's",
        source="vbe.metrics.singling_out:singling_out"),
    "singling_out_floor": Definition("Singling out by chance", "%", SCORES),
    "local_disclosure": Definition("LID", "bits", SCORES, "lower",
        "local information disclosure: the bits that calibrated scores give the true speaker, on average",
        source="vbe.metrics.local_disclosure:local_disclosure", chance=0),
    "local_disclosure_weight": Definition("LID weight", "", SCORES, None,
        "the calibration behind LID, which moves it a great deal, so report the two together"),

    "arr": Definition("ARR", "%", VERIFICATION, "higher",
        "authentication restoration rate: of the utterances that the protection blocked, the share verified "
        "again after purification", compared=True, better_for="a purifier; a protection wants it low"),
    "blocked": Definition("Blocked", "%", VERIFICATION, None,
        "protected utterances that the verifier rejects"),
    "broken": Definition("Broken", "%", VERIFICATION, None,
        "utterances verified before purification but rejected after it"),
    "impostor_rate": Definition("Impostors", "%", VERIFICATION, None,
        "how often an utterance passes as another speaker; if purifying raises it, ARR is inflated"),
    "verified": Definition("Verified", "%", VERIFICATION),
    "threshold": Definition("Threshold", "score", VERIFICATION),
    "restored_disclosure": Definition("Bits given back", "", RANKS, None,
        "the purified speech's MeanD less the protected speech's"),
    "restored_identification_rate": Definition("IdR gained", "%", RANKS),
    "restored_count": Definition("Restored", "count", VERIFICATION),
    "blocked_count": Definition("Utterances blocked", "count", VERIFICATION),
    "broken_count": Definition("Utterances broken", "count", VERIFICATION),
    "test_count": Definition("Utterances tested", "count", VERIFICATION),

    "wer": Definition("WER", "%", UTILITY_OF, "lower",
        "word error rate: the share of words that a recogniser, by default Whisper, gets wrong",
        compared=True, source="vbe.utility.wer:WordErrors"),
    "mean_utterance_wer": Definition("Mean utterance WER", "%", UTILITY_OF, "lower"),
    "trial_wer": Definition("WER on trials", "%", UTILITY_OF, "lower",
        "WER without the enrolment speech, as VoicePrivacy 2026 ranks it"),
    "mos": Definition("MOS", "", UTILITY_OF, "higher",
        "mean opinion score: quality from 1 to 5, as predicted by NISQA; not a listening test",
        compared=True, source="vbe.utility.mos:PredictedQuality"),
    "uar": Definition("UAR", "%", UTILITY_OF, "higher",
        "emotion kept: the unweighted average recall of a classifier that knows only untouched speech",
        compared=True, source="vbe.utility.emotion:EmotionKept", option="emotion"),
    "uar_floor": Definition("UAR by chance", "%", UTILITY_OF),
}
# fmt: on


def added(basis: Basis) -> dict[str, str]:
    """The source of each metric that has one."""
    return {name: one.source for name, one in METRICS.items() if one.source and one.basis is basis}


UTILITY = added(Basis.UTILITY)
UTILITY_OPTIONS = {METRICS[name].option or name: name for name in UTILITY}
