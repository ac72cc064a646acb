"""Runs and boards as files."""
