"""The calls with which the web page signs in and out, on a server that has a key."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from storyreel.api.body_limit import SmallJsonRoute
from storyreel.api.sessions import LIFETIME_S, PROOF_HEADER, Sessions

COOKIE_PATH = "/v1"

router = APIRouter(prefix="/v1/session", tags=["Web page"], route_class=SmallJsonRoute)


class SignIn(BaseModel):
    key: str = Field(min_length=1)


@router.post("", status_code=204)
async def sign_in(request: Request, response: Response, body: SignIn) -> None:
    """Trades the key for a cookie and a `Storyreel-Proof` header. Send both back in place of the key."""
    sessions: Sessions = request.app.state.sessions
    sessions.check_key(body.key.strip().encode())
    response.headers[PROOF_HEADER] = sessions.proof.issue()
    response.set_cookie(
        sessions.cookie_name,
        sessions.cookie.issue(),
        max_age=LIFETIME_S,
        path=COOKIE_PATH,
        # Behind a proxy that ends TLS, only the browser knows the scheme.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
        httponly=True,
        samesite="strict",
    )


@router.delete("", status_code=204)
async def sign_out(request: Request, response: Response) -> None:
    """Tells the browser to forget its cookie."""
    response.delete_cookie(request.app.state.sessions.cookie_name, path=COOKIE_PATH)
