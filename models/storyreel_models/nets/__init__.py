"""The networks that we train, one a file."""
