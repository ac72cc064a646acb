"""What all models share: the interface, weights, devices, workers and extraction."""
