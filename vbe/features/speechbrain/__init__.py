"""SpeechBrain's speaker embeddings: ECAPA and the x-vector."""
