"""Benchmarks, their entries and their boards."""
