"""A story as a file to keep."""
