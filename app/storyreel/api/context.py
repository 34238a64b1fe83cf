"""What the routes work with."""

import threading
from dataclasses import dataclass, field
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Request

from storyreel.library import Library
from storyreel.settings import Settings
from storyreel_models.story import Kind

MAX_CHECKS_AT_ONCE = 4
"""Of each kind. Checking a very large photo takes a gigabyte."""
MAX_SEARCHES_AT_ONCE = 2
MAX_STILLS_AT_ONCE = 2
"""A page of hits asks for all its pictures together, and each takes a decoder."""


@dataclass(frozen=True, slots=True)
class Context:
    library: Library
    settings: Settings
    stopping: threading.Event
    """Set when the server begins to stop, so that no request holds it up."""
    checks: dict[Kind, CapacityLimiter] = field(
        default_factory=lambda: {kind: CapacityLimiter(MAX_CHECKS_AT_ONCE) for kind in Kind}
    )
    """An upload that waits for its check holds none of the threads that all requests share."""
    searches: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(MAX_SEARCHES_AT_ONCE))
    """Nor does a search that waits for the first one to load the index."""
    stills: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(MAX_STILLS_AT_ONCE))


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


CurrentContext = Annotated[Context, Depends(_context)]
