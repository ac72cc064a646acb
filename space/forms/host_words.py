"""The words of the forms by which a host creates a benchmark."""

from space.forms.field import Form
from vbe.jobs.opening import STANDARD

_LIMIT = {
    "wer_limit": ("WER limit", "How far an entry's WER may exceed the untouched speech's. Empty is 0.4.")
}
_SHARED = "Anyone can download the pack, so give only speech that you may share."
CREATIONS = (
    Form(
        STANDARD,
        "LibriSpeech",
        "The standard benchmark: 40 speakers, and 40 others for the attacker to train on. The server "
        "downloads 700 MB, then enters the baselines, which appear one by one over a few hours on two cores.",
        {},
        {
            "url": ("Mirror", "The address of a folder with test-clean.tar.gz and dev-clean.tar.gz."),
            "mirror": ("The mirror's files", "Unchecked ones may differ from those that were published."),
            **_LIMIT,
        },
    ),
    Form(
        "privacy-benchmark",
        "Anonymisation",
        f"Entrants will anonymise your speech. {_SHARED}",
        {
            "original": ("Original speech", "In any layout that the Submit page takes."),
            "train": ("Training speech", "Other speakers, for the semi-informed attacker."),
        },
        _LIMIT,
    ),
    Form(
        "purification-benchmark",
        "Purification",
        f"Entrants will purify your protected speech. {_SHARED} The clean speech stays on the server.",
        {
            "clean": ("Clean speech", "Before protection. It should not be public."),
            "protected": ("Protected speech", "The same utterances, by the same names."),
            "enrol": ("Enrolment speech", "Other clean speech by the same speakers. Else half is set aside."),
        },
        _LIMIT,
    ),
)
