"""Features that need no weights: the vocal tract's filter, and the voice that drives it."""
