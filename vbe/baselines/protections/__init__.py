"""Reference protections, by name: the function in this package, and what it does."""

DEFAULT_SNR = 26.0
SNR_RANGE = (0, 60)

PROTECTIONS = {
    "protect": ("protect:protect", "Add a quiet perturbation that misleads the d-vector encoder"),
}
