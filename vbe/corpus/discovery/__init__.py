"""Which files are utterances, and who speaks in each."""
