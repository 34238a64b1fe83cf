"""The commands that read, change and remove a server's stories."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from storyreel.commands.failing import connected
from storyreel.commands.options import AsJson, StoryId, Url
from storyreel.exports.formats import Format
from storyreel.plain_text import one_line
from storyreel_models.story import MAX_SENTENCES, WriterName

if TYPE_CHECKING:
    from storyreel.client import Story


def show(story_id: StoryId, as_json: AsJson = False, url: Url = None) -> None:
    """Print a story, with its sentences numbered."""
    with connected(url) as client:
        _print(client.get(story_id), as_json)


def correct(
    story_id: StoryId,
    title: Annotated[str | None, typer.Option(help="The new title.")] = None,
    event_type: Annotated[str | None, typer.Option(help="The new event type.")] = None,
    sentence: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N=TEXT", help="The new text of sentence N, as `show` numbers them. Repeatable."
        ),
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Correct a story's title, event type or sentences."""
    if title is None and event_type is None and not sentence:
        raise typer.BadParameter("Give --title, --event-type or --sentence.")
    texts = dict(map(_position_and_text, sentence or []))
    with connected(url) as client:
        _print(client.correct(story_id, title=title, event_type=event_type, sentences=texts), as_json)


def retell(
    story_id: StoryId,
    writer: Annotated[WriterName | None, typer.Option(help="By default, the story's own.")] = None,
    sentences: Annotated[
        int | None, typer.Option(min=0, max=MAX_SENTENCES, help="About how many. 0 lets the video decide.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Tell a story again, and keep its corrections."""
    with connected(url) as client:
        _print(client.retell(story_id, writer=writer, sentences=sentences), as_json)


def export(
    story_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Without it, the whole library as JSON Lines.")
    ] = None,
    format: Annotated[Format | None, typer.Option(case_sensitive=False, help="For one story.")] = None,
    url: Url = None,
) -> None:
    """Write a story, or the whole library, to standard output."""
    if (story_id is None) != (format is None):
        raise typer.BadParameter("Give both ID and --format for one story, or neither for the library.")
    with connected(url) as client:
        if story_id is None or format is None:
            sys.stdout.buffer.writelines(f"{line}\n".encode() for line in client.export_library())
        else:
            sys.stdout.buffer.write(client.export(story_id, format).encode())


def delete(
    story_id: StoryId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    url: Url = None,
) -> None:
    """Delete a story, with its upload. A video that was read in place stays."""
    with connected(url) as client:
        story = client.get(story_id)
        name = one_line(story.title or story.files[0].name)
        if not yes:
            typer.confirm(f'Delete "{name}" for good?', abort=True)
        client.delete(story_id)
    typer.echo(f'Deleted "{name}".')


def _position_and_text(given: str) -> tuple[int, str]:
    position, equals, text = given.partition("=")
    if not equals or not position.strip().isdecimal():
        raise typer.BadParameter('Write it as in: --sentence "2=Mia blows out the candles."')
    return int(position), text


def _print(story: Story, as_json: bool) -> None:
    from storyreel import terminal

    terminal.print_story(story, [file.name for file in story.files], as_json)
