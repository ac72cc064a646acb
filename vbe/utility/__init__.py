"""What the speech lost. Each measure is one module behind `base.py`, and one line of the metrics' table."""
