"""Attackers trained on anonymised speech."""
