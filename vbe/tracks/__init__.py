"""The two evaluations: corpus -> evidence -> metrics."""
