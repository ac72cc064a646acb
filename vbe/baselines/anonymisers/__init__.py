"""Reference anonymisers, by name: the function in this package, and what it does."""

ANONYMISERS = {
    "mcadams": ("mcadams:anonymise", "Shift the formants by a random McAdams coefficient"),
}
