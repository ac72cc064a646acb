"""Work on several runs at once."""
