"""The forms that queue jobs: their words and fields, and what a filled one asks for."""
