"""Sentences, tables, plots and exports, made from typed values for the CLI and the pages alike."""
