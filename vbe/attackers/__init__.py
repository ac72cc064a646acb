"""Attackers that learn from anonymised speech: linear back ends over any feature, and trained networks."""
