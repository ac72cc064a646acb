"""Every abbreviation and term of art, in a newcomer's words."""

import re

GLOSSARY = {
    "MeanD": "mean disclosure: the bits of a speaker's identity that a rank gives away. Lower is better",
    "MaxD": "maximum disclosure: the bits given away by the most telling rank",
    "IdR": "identification rate: how often the right speaker is ranked first",
    "RS": "rank spread: the share of ranks that occur more often than chance",
    "Floor": "the MeanD that purely random ranks would score on this much data",
    "N": "the number of reference speakers that the attacker chooses among",
    "EER": "equal error rate of speaker verification; 50% is guessing",
    "ARR": "authentication restoration rate: of the utterances that the protection blocked, the share "
    "verified again after purification. A protection wants it low, a purifier high",
    "Blocked": "protected utterances that the verifier rejects",
    "Bits given back": "the purified speech's MeanD less the protected speech's",
    "Broken": "utterances verified before purification but rejected after it",
    "WER": "word error rate of Whisper's transcripts. Lower means the words survive",
    "MOS": "mean opinion score of quality from 1 to 5, as predicted by NISQA; not a listening test",
    "Leak p": "how often a random pairing of speakers discloses as much; under 0.05 shows a leak",
    "Fit p": "under 0.05, the beta-binomial does not fit this histogram, so prefer the unfitted figures",
    "original": "the speech before anonymisation, for comparison; not the system's result",
    "ignorant": "the attacker compares anonymised speech with original references",
    "lazy-informed": "the attacker's references are anonymised too",
    "semi-informed": "the attacker has also trained on other speakers' anonymised speech",
    "ecapa": "SpeechBrain's ECAPA-TDNN speaker embedding",
    "xvector": "SpeechBrain's x-vector speaker embedding",
    "dvector": "Resemblyzer's speaker embedding",
    "wavlm": "WavLM's speaker embedding",
    "f0": "a histogram of pitch",
    "phone": "a histogram of learned speech sounds",
    "encoder": "statistics of a pretrained speech encoder's layers",
    "formants": "statistics of the vocal tract's resonances",
    "excitation": "statistics of the voice source",
    "fusion": "the trained attackers combined",
}


def terms_in(text: str) -> dict[str, str]:
    return {
        term: meaning for term, meaning in GLOSSARY.items() if re.search(rf"(?<![\w-]){term}(?![\w-])", text)
    }
