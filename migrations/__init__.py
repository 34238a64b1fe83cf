"""Alembic migrations of the story database."""
