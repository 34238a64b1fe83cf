"""A typed client of a Storyreel server. Importing it loads no model, server or database library."""

from storyreel.api.schemas import Moment, Story
from storyreel.client.calls import Client, Filters
from storyreel.client.errors import ClientError, ProblemError, StoryFailedError, UnreachableError

__all__ = [
    "Client",
    "ClientError",
    "Filters",
    "Moment",
    "ProblemError",
    "Story",
    "StoryFailedError",
    "UnreachableError",
]
