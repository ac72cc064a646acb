"""Reference systems: an anonymiser, a protection and simple purifiers."""
