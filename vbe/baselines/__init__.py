"""Reference systems: anonymisers, protections and purifiers."""
