"""The words of each form. Their keys are those of `vbe.jobs.actions`."""

from space.forms.field import Form
from space.forms.host_words import CREATIONS

_SPEECH = (
    "A folder, zip or tar: a subfolder for each speaker, LibriSpeech, VCTK, Kaldi, or a manifest with its "
    "audio."
)
_LISTS = ("Trial lists", "VoicePrivacy's enrolment and trial lists. The equal error rate then follows them.")
_TRAIN = (
    "Training speech",
    "Other speakers, anonymised the same way. It adds the strongest, semi-informed attacker.",
)
_SCENARIO = (
    "Your attacker",
    "ignorant: its references are original speech. lazy-informed: they are anonymised. "
    "reference-informed: it also learnt from them. semi-informed: it "
    "also trained on anonymised speech. original: nothing is anonymised.",
)
_CLEAN = ("Clean speech", f"Before protection. {_SPEECH}")
_PROTECTED = ("Protected speech", "The same utterances with the protective perturbation, by the same names.")
_VERIFYING = {
    "enrol": (
        "Enrolment speech",
        "Other clean speech by the same speakers. Else half is set aside for this.",
    ),
    "threshold": (
        "Threshold",
        "The score that verifies a voice. Empty calibrates it. Give one for each verifier, as in "
        "ecapa=0.42,dvector=0.75, or the word paper. A plain number needs just one verifier ticked.",
    ),
}

ENTRY = Form(
    "entry",
    "Benchmark",
    "Download a benchmark's audio pack from the leaderboard, process every file with your system, and "
    "upload the result. The server scores every entry the same way.",
    {
        "benchmark": ("Benchmark", ""),
        "audio": (
            "The processed pack",
            "One folder, zip or tar. Keep each file's name; the format may change.",
        ),
    },
    {},
)

_EVALUATIONS: dict[str, tuple[Form, ...]] = {
    ENTRY.title: (ENTRY,),
    "Anonymisation": (
        Form(
            "privacy",
            "Audio",
            "How much does your anonymised speech still tell an attacker about who is speaking?",
            {
                "anonymised": ("Anonymised speech", _SPEECH),
                "original": ("Original speech", "The same utterances by the same names, for comparison."),
                "train": _TRAIN,
            },
            {"lists": _LISTS},
        ),
        Form(
            "study",
            "Many systems",
            "One table and one figure of several anonymisers, on the utterances that they share. Submit more "
            "under the same name to add them.",
            {
                "original": ("Original speech", _SPEECH),
                "systems": (
                    "Your systems' speech",
                    "One folder, zip or tar for each system, named after it, with the original's utterance "
                    "names.",
                ),
                "baselines": ("Baselines", "Between spaces, as in: mcadams convert pitch@semitones=-4,2,4"),
            },
            {"lists": _LISTS},
            either=("systems", "baselines"),
        ),
        Form(
            "embeddings",
            "Vectors",
            "You have your own attacker's speaker embeddings, and need share no audio.",
            {
                "embeddings": (
                    "Embeddings",
                    "Such as an .npz with utterance, speaker and embedding; a table; Kaldi's ark and scp; or "
                    "VoicePrivacy's utt-level files.",
                ),
                "scenario": _SCENARIO,
            },
            {
                "original": ("Embeddings of the original speech", "For comparison, in any of those formats."),
                "train": ("Training embeddings", "Of other speakers, anonymised the same way."),
                "lists": _LISTS,
                "distance": ("Distance", "How two vectors are compared."),
            },
        ),
        Form(
            "scores",
            "Scores",
            "You have your own attacker's scores, and need share no audio.",
            {
                "scores": (
                    "Scores",
                    "A table with utterance, speaker (the true one), reference and score, higher meaning "
                    "more alike; or VoicePrivacy's scores file.",
                ),
                "scenario": _SCENARIO,
            },
            {"lists": ("Trials", "The trials file that belongs to a VoicePrivacy scores file.")},
        ),
        Form(
            "voiceprivacy",
            "VoicePrivacy",
            "Your system's output lies in the VoicePrivacy toolkit's data folder.",
            {
                "data": ("The data folder", "With its enrolment and trial folders, and their audio."),
                "suffix": ("The system's suffix", "The ending of its folders' names, such as _mcadams."),
            },
            {"train": _TRAIN, "partition": ("Partition", "")},
        ),
    ),
    "Purification": (
        Form(
            "purifiers",
            "My protection",
            "Does your protection against voice cloning survive purification? It goes through each "
            "baseline purifier, the learned bridge among them. One trained on it may restore more.",
            {"clean": _CLEAN, "protected": _PROTECTED},
            _VERIFYING,
        ),
        Form(
            "purification",
            "My purifier",
            "After your purifier strips the protection, how often is the voice verified again?",
            {
                "clean": _CLEAN,
                "protected": _PROTECTED,
                "purified": (
                    "Purified speech",
                    "The protected speech after your purifier, by the same names.",
                ),
            },
            _VERIFYING,
        ),
        Form(
            "purification-scores",
            "Scores",
            "You have your own verifier's scores, and need share no audio.",
            {
                "scores": ("Scores", "A table with utterance, protected and purified, and perhaps speaker."),
                "threshold": ("Threshold", "The score from which your verifier accepts a voice."),
            },
            {},
        ),
    ),
}

# By page and tab, and then by action.
PAGES: dict[str, dict[str, tuple[Form, ...]]] = {
    "submit": _EVALUATIONS,
    "host": {form.title: (form,) for form in CREATIONS},
}
FORMS = {form.action: form for tabs in PAGES.values() for forms in tabs.values() for form in forms}

# Options that take one of a few values, the default first. The empty one stands for all.
CHOICES = {
    "scenario": ("lazy-informed", "ignorant", "reference-informed", "semi-informed", "original"),
    "distance": ("cosine", "euclidean"),
    "partition": ("", "test", "dev"),
    "mirror": ("checked", "unchecked"),
}
