"""Decides who may ask, from the headers alone, before any of a request's body is read."""

import re
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from storyreel.api.problems import error_response
from storyreel.errors import ForeignRequestError, UnauthorizedError
from storyreel_models.errors import StoryreelError

# These show nobody's stories. Every other path needs the key, including any that is added later.
PUBLIC_PATH = re.compile(r"/(|healthz|readyz|openapi\.json|docs|docs/assets/[\w.-]+)")
LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Guard:
    def __init__(self, app: ASGIApp, api_key: str | None) -> None:
        self._app = app
        self._api_key = api_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self._check(scope["path"], Headers(scope=scope))
        except StoryreelError as refusal:
            await error_response(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check(self, path: str, headers: Headers) -> None:
        is_public = PUBLIC_PATH.fullmatch(path) is not None
        if self._api_key is None:
            _check_host(headers)
            if not is_public:
                _check_origin(headers)
        elif not is_public:
            _check_key(headers, self._api_key)


def _check_key(headers: Headers, api_key: str) -> None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(
        given.strip().encode("latin-1"), api_key.encode()
    ):
        raise UnauthorizedError("The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.")


def _check_host(headers: Headers) -> None:
    """A website can point its own name at 127.0.0.1, and a proxy can pass on anyone's request."""
    is_proxied = "forwarded" in headers or "x-forwarded-for" in headers
    if is_proxied or not LOOPBACK_HOST.fullmatch(headers.get("host", "")):
        raise ForeignRequestError(
            "Without an API key this server answers only at localhost or 127.0.0.1. "
            "To reach it by another name or through a proxy, set STORYREEL_API_KEY."
        )


def _check_origin(headers: Headers) -> None:
    """A browser sends Origin with a script's or a form's request, but only Sec-Fetch-Site with an image's."""
    own_origin = f"http://{headers['host']}"
    is_own_page = headers.get("origin", own_origin) == own_origin
    if not is_own_page or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise ForeignRequestError("Other websites may not use this server. Open its own address instead.")
