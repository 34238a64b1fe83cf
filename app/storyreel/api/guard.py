"""Decides who may ask, from the headers alone, before any of a request's body is read."""

import re

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from storyreel.api.problems import error_response
from storyreel.api.sessions import PROOF_HEADER, Sessions
from storyreel.errors import ForeignRequestError, UnauthorizedError
from storyreel_models.errors import StoryreelError

# These show nobody's stories. Every other path needs the key, including any that is added later.
PUBLIC_PATH = re.compile(r"/(|healthz|readyz|openapi\.json|docs|docs/assets/[\w.-]+|assets/[\w./-]+)")
SESSION_PATH = "/v1/session"
# An <img>, <video> or EventSource can send no proof. The story's id, which cannot be guessed, stands in.
PART_OF_A_STORY = re.compile(r"/v1/stories/\w+/.+")
LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Guard:
    def __init__(self, app: ASGIApp, sessions: Sessions | None) -> None:
        """Without `sessions`, the server has no key."""
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self._check(scope["path"], Request(scope))
        except StoryreelError as refusal:
            await error_response(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check(self, path: str, request: Request) -> None:
        headers = request.headers
        is_public = PUBLIC_PATH.fullmatch(path) is not None
        if self._sessions is None:
            _check_host(headers)
            if not is_public:
                _check_site(headers, own_origin=f"http://{headers['host']}")
        elif path == SESSION_PATH:
            _check_site(headers)
        elif not is_public:
            _check_credentials(path, request, self._sessions)


def _check_credentials(path: str, request: Request, sessions: Sessions) -> None:
    headers = request.headers
    scheme, _, given = headers.get("authorization", "").partition(" ")
    has_key = scheme.lower() == "bearer"
    if has_key or sessions.cookie_name not in request.cookies:
        sessions.check_key(given.strip().encode("latin-1") if has_key else b"")
        return
    _check_site(headers)
    is_embedded = request.method in ("GET", "HEAD") and PART_OF_A_STORY.fullmatch(path)
    is_proven = is_embedded or sessions.proof.is_valid(headers.get(PROOF_HEADER, ""))
    if not (is_proven and sessions.cookie.is_valid(request.cookies[sessions.cookie_name])):
        raise UnauthorizedError(
            f"The session has ended, or its cookie came without the {PROOF_HEADER} header. "
            "Sign in again, or send `Authorization: Bearer KEY`."
        )


def _check_host(headers: Headers) -> None:
    """A website can point its own name at 127.0.0.1, and a proxy can pass on anyone's request."""
    is_proxied = "forwarded" in headers or "x-forwarded-for" in headers
    if is_proxied or not LOOPBACK_HOST.fullmatch(headers.get("host", "")):
        raise ForeignRequestError(
            "Without an API key this server answers only at localhost or 127.0.0.1. "
            "To reach it by another name or through a proxy, set STORYREEL_API_KEY."
        )


def _check_site(headers: Headers, own_origin: str | None = None) -> None:
    """A browser sends Origin with a script's or a form's request, but only Sec-Fetch-Site with an image's.

    A server with a key may stand behind a proxy, and then does not know its own origin.
    """
    is_own_page = own_origin is None or headers.get("origin", own_origin) == own_origin
    if not is_own_page or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise ForeignRequestError("Other websites may not use this server. Open its own address instead.")
