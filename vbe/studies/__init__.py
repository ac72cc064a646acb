"""Work on several runs at once: studies of many systems, their table, and comparisons."""
