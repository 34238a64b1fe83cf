"""Readers of datasets as they are published."""
