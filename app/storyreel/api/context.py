"""What the routes work with."""

import threading
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from storyreel.library import Library
from storyreel.settings import Settings


@dataclass(frozen=True, slots=True)
class Context:
    library: Library
    settings: Settings
    stopping: threading.Event
    """Set when the server begins to stop, so that no request holds it up."""


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


CurrentContext = Annotated[Context, Depends(_context)]
