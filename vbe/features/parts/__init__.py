"""The networks and signal processing inside the features."""
