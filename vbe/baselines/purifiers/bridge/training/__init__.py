"""Training the bridge on clean and protected pairs."""
