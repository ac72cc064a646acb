"""Pure NumPy and SciPy: arrays in, frozen results out."""
