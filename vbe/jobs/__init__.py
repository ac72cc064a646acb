"""The job queue, and the worker process that empties it."""
