"""Bounds the bodies that FastAPI reads whole. Its own `max_body_size` answers in plain text."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

MAX_JSON_BYTES = 2**20


class SmallJsonRoute(APIRoute):
    """Leaves alone a route that declares no body, and streams it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[object, object, Response]]:
        handle = super().get_route_handler()

        async def handle_within_limit(request: Request) -> Response:
            received_bytes = 0

            async def receive() -> Message:
                nonlocal received_bytes
                message = await request.receive()
                received_bytes += len(message.get("body", b""))
                if received_bytes > MAX_JSON_BYTES:  # FastAPI lets no other kind of error through here.
                    raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
                return message

            return await handle(Request(request.scope, receive))

        return handle_within_limit if self.body_field else handle
