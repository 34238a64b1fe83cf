"""The commands that find stories and moments on a server."""

from itertools import islice
from typing import Annotated, Any

import typer

from storyreel.commands.failing import connected
from storyreel.commands.filters import taking_filters
from storyreel.commands.options import AsJson, Url


@taking_filters
def list_stories(
    words: Annotated[list[str] | None, typer.Argument(help="Words that a story must all have.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    **filters: Any,  # noqa: ANN401
) -> None:
    """List the stories, newest first."""
    from storyreel import terminal

    with connected(url) as client:
        stories = client.stories(" ".join(words) if words else None, **filters)
        terminal.print_each(islice(stories, limit), terminal.story_row, as_json, "No stories found.")


@taking_filters
def search(
    words: Annotated[list[str], typer.Argument(help="What the moment shows, as in: blowing out candles.")],
    limit: Annotated[int, typer.Option(min=1, help="The most moments to print.")] = 10,
    as_json: AsJson = False,
    url: Url = None,
    **filters: Any,  # noqa: ANN401
) -> None:
    """Find moments inside videos and photos, best first."""
    from storyreel import terminal

    with connected(url) as client:
        moments = client.search(" ".join(words), limit=limit, **filters)
    terminal.print_each(moments, terminal.moment_row, as_json, "No moments found.")
