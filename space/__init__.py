"""The Gradio app: pages, downloads and an API over `vbe`."""

import vbe  # noqa: F401 (it turns telemetry off, which must come before Gradio is imported)
