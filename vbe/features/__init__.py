"""Representations of a voice, behind one interface."""
