"""The commands that find stories and moments on a server."""

from itertools import islice
from typing import Annotated

import typer

from storyreel.commands import options
from storyreel.commands.failing import connected


def list_stories(
    words: Annotated[list[str] | None, typer.Argument(help="Words that a story must all have.")] = None,
    event_type: options.EventType = None,
    activity: options.Activity = None,
    kind: options.OfKind = None,
    status: options.InStatus = None,
    captured_after: options.CapturedAfter = None,
    captured_before: options.CapturedBefore = None,
    created_after: options.CreatedAfter = None,
    created_before: options.CreatedBefore = None,
    limit: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
) -> None:
    """List the stories, newest first."""
    from storyreel import terminal

    with connected(url) as client:
        stories = client.stories(
            " ".join(words) if words else None,
            event_type=event_type,
            activity=activity,
            kind=kind,
            status=status,
            captured_after=captured_after,
            captured_before=captured_before,
            created_after=created_after,
            created_before=created_before,
        )
        terminal.print_each(islice(stories, limit), terminal.story_row, as_json, "No stories found.")


def search(
    words: Annotated[list[str], typer.Argument(help="What the moment shows, as in: blowing out candles.")],
    event_type: options.EventType = None,
    activity: options.Activity = None,
    kind: options.OfKind = None,
    captured_after: options.CapturedAfter = None,
    captured_before: options.CapturedBefore = None,
    created_after: options.CreatedAfter = None,
    created_before: options.CreatedBefore = None,
    limit: Annotated[int, typer.Option(min=1, help="The most moments to print.")] = 10,
    as_json: options.AsJson = False,
    url: options.Url = None,
) -> None:
    """Find moments inside videos and photos, best first."""
    from storyreel import terminal

    with connected(url) as client:
        moments = client.search(
            " ".join(words),
            limit=limit,
            event_type=event_type,
            activity=activity,
            kind=kind,
            captured_after=captured_after,
            captured_before=captured_before,
            created_after=created_after,
            created_before=created_before,
        )
    terminal.print_each(moments, terminal.moment_row, as_json, "No moments found.")
