"""The bundled sample: twelve synthetic voices, ten sentences each."""

from pathlib import Path

SPEECH = Path(__file__).parent / "speech"
