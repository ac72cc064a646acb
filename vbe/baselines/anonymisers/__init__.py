"""Reference anonymisers, by name: the function in this package, and what it does."""

DEFAULT_SEMITONES = 4.0
MOST_SEMITONES = 12

ANONYMISERS = {
    "mcadams": ("mcadams:anonymise", "Shift the formants by a random McAdams coefficient"),
    "pitch": ("pitch:anonymise", "Shift the pitch and the formants by a fixed number of semitones"),
    "convert": ("convert:anonymise", "Convert to a random voice, keeping the timing and the melody"),
    "respeak": ("respeak:anonymise", "Recognise the words, and speak them in a random synthetic voice"),
}
