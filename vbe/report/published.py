"""The papers' own figures. They were measured on other data with other models, so they join no ranking."""

from vbe.report.table import Table

PUBLISHED = {
    "privacy": Table(
        "Published, not measured here",
        ["System", "MeanD bits", "MaxD bits", "IdR %", "RS %"],
        [
            ["T8-5", "0.02", "0.88", "4.62", "27.5"],
            ["T25-1", "0.02", "0.96", "4.87", "30.0"],
            ["T12-5", "0.05", "1.10", "5.37", "37.5"],
            ["B5", "0.12", "1.60", "7.62", "32.5"],
            ["B4", "0.41", "2.30", "12.37", "35.0"],
            ["B3", "0.59", "2.35", "12.74", "37.5"],
            ["Original speech", "2.75", "4.50", "56.62", "15.0"],
            ["T10-2", "3.39", "4.79", "69.37", "10.0"],
        ],
        "From Chandra et al., arXiv:2605.07291: VoicePrivacy baselines (B) and team entries (T) under a "
        "semi-informed ECAPA attacker, 40 speakers, fitted figures. They cannot be compared with a board.",
    ),
    "purification": Table(
        "Published, not measured here",
        ["Protection", "ARR % of VocalBridge-W"],
        [
            ["AntiFake", "31.7"],
            ["Attack-VC", "45.0"],
            ["GAN-ADV", "32.8"],
            ["POP", "35.6"],
            ["SafeSpeech", "28.9"],
        ],
        "From Abbasihafshejani et al., arXiv:2601.02444: the mean over three verifiers for their best "
        "purifier, on cloned speech. They cannot be compared with a board.",
    ),
}
