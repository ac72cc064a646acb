"""Features from pretrained speech transformers: Whisper, wav2vec2 and WavLM."""
