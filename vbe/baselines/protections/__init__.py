"""Reference protections, by name: the function in this package, and what it does."""

DEFAULT_SNR = 26.0  # of protect; the others give their own
SNR_RANGE = (0, 60)

PROTECTIONS = {
    "protect": ("protect:protect", "Add a quiet perturbation that misleads the d-vector encoder"),
    "targeted": ("targeted:protect", "Add a hiss that leads the d-vector to another voice"),
    "ensemble": ("ensemble:protect", "Mislead several encoders at once, as in ensemble=dvector,ecapa"),
    "adaptive": ("adaptive:protect", "Mislead the d-vector even after the baseline purifiers"),
}
