"""The Storyreel service."""
