"""The vbe command."""
