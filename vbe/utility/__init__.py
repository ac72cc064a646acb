"""What the speech lost: Whisper transcripts and NISQA scores."""
