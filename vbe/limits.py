"""The largest inputs that are accepted."""

MAX_UTTERANCE_SECONDS = 300
