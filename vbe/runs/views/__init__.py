"""Runs as people read them: sentences, tables and plots, shared by the CLI, the pages and exports."""
