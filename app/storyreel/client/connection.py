"""Requests to one server, with every failure as a `ClientError`."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, TypeVar

import h11
import httpx
from pydantic import BaseModel, ValidationError

from storyreel.api.statuses import Problem
from storyreel.client.errors import ClientError, ProblemError, UnreachableError

TIMEOUT = httpx.Timeout(60, connect=10)
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
GATEWAY_STATUSES = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)

D = TypeVar("D", bound=BaseModel)


class Connection:
    def __init__(self, url: str, api_key: str) -> None:
        if not api_key.isprintable():  # httpx would quote it in its error.
            raise ClientError("bad_text", "The API key holds a line break or the like. Copy it again.")
        headers = {b"Authorization": f"Bearer {api_key}".encode()} if api_key else {}
        address = _address(url)
        self._url = str(address.copy_with(userinfo=b""))
        try:
            # A proxy that the environment names is for the internet, and is not to see this machine's videos.
            direct = httpx.HTTPTransport() if address.host in THIS_MACHINE else None
            self._http = httpx.Client(base_url=address, headers=headers, timeout=TIMEOUT, transport=direct)
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise ClientError(
                "bad_environment", f"Check the *_PROXY, NO_PROXY and SSL_CERT_* variables. {error}"
            ) from error

    def close(self) -> None:
        self._http.close()

    def fetch(self, document: type[D], method: str, path: str, **request: Any) -> D:  # noqa: ANN401
        with self.stream(method, path, **request) as response:
            try:
                return document.model_validate_json(response.read())
            except ValidationError as error:
                raise self._foreign_answer(response) from error

    @contextmanager
    def stream(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:  # noqa: ANN401
        """A successful response, whose body is still to be read. Parameters that are None are left out."""
        params = {name: str(value) for name, value in request.pop("params", {}).items() if value is not None}
        try:
            with self._http.stream(method, path, params=params, **request) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx.RequestError as error:
            raise self._unreachable(str(error).rstrip(".") or type(error).__name__) from error
        except h11.LocalProtocolError as error:  # httpx lets it through when a body belies its length.
            raise ClientError(
                "file_changed", "The file changed while it was sent. Send it once it is whole."
            ) from error
        except UnicodeEncodeError as error:
            raise ClientError(
                "bad_text", "A text or a path is not valid UTF-8, and cannot be sent."
            ) from error

    def _refusal(self, response: httpx.Response) -> ClientError:
        try:
            problem = Problem.model_validate_json(response.read())
        except ValidationError:
            if response.status_code in GATEWAY_STATUSES:
                return self._unreachable(response.reason_phrase)
            return self._foreign_answer(response)
        pause = response.headers.get("retry-after", "")
        return ProblemError(problem.code, problem.detail, float(pause) if pause.isdecimal() else None)

    def _unreachable(self, cause: str) -> UnreachableError:
        return UnreachableError(
            "unreachable",
            f"No answer from {self._url} ({cause}). Check the address, and that `storyreel serve` is up.",
        )

    def _foreign_answer(self, response: httpx.Response) -> ClientError:
        return ClientError(
            "foreign_answer",
            f"The answer from {self._url} ({response.status_code} {response.reason_phrase}) is not that of "
            "this version of Storyreel. Check the address, and any proxy on the way.",
        )


def _address(url: str) -> httpx.URL:
    fault = ClientError("bad_url", f"{url!r} is not a server's address. Write it as http://host:8000.")
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise fault from error
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 2**16 - 1:
        raise fault
    return address
