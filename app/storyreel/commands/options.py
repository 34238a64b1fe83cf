"""The arguments and options that several commands take."""

from typing import Annotated

import typer

from storyreel_models.story import MAX_SENTENCES, WriterName

Url = Annotated[
    str | None,
    typer.Option(
        help="The server. By default STORYREEL_URL, or else http://127.0.0.1:8000. "
        "Its key, if it has one, comes from STORYREEL_API_KEY."
    ),
]
StoryId = Annotated[str, typer.Argument(metavar="ID", help="As `list` and `search` print it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, with the API's field names.")]
Writer = Annotated[WriterName | None, typer.Option(help="By default, the truest for the kind of story.")]
Sentences = Annotated[int | None, typer.Option(min=1, max=MAX_SENTENCES, help="About how many, for a video.")]
