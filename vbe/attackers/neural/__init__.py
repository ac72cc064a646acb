"""Networks that are trained to tell anonymised speakers apart."""
