"""Signal-processing purifiers with conventional, untuned settings: a floor for what a learned one can do."""
