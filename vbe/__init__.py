"""An evaluation bench for voice privacy."""

import os

__version__ = "0.1.0"

# Voices are personal data: no library may report on its use. These are read at import time.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
