"""The user's own vectors and scores."""
