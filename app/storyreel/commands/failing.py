"""Ends a command that cannot go on with a plain message, and no traceback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer

from storyreel.errors import UnauthorizedError
from storyreel.plain_text import one_line
from storyreel_models.errors import StoryreelError

if TYPE_CHECKING:
    from storyreel.client import Client

KEY_ADVICE = (
    "The API key is missing or wrong. Set STORYREEL_API_KEY. "
    "A server that made its own key keeps it in its data folder, in the file api-key."
)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except StoryreelError as error:
        _fail(str(error), 1)


@contextmanager
def connected(url: str | None, exit_code: int = 1) -> Iterator[Client]:
    from storyreel.client import Client, ClientError

    try:
        with Client(url) as client:
            yield client
    except ClientError as error:
        _fail(KEY_ADVICE if error.code == UnauthorizedError.code else error.detail, exit_code)


def _fail(message: str, exit_code: int) -> NoReturn:
    typer.echo(f"Error: {one_line(message)}", err=True)
    raise typer.Exit(exit_code)
