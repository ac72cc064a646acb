"""Saving, jobs, benchmarks and boards, exports and figures."""
