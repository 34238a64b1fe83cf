"""The command that imports a folder."""

from pathlib import Path
from typing import Annotated

import typer

from storyreel.commands.failing import connected
from storyreel.commands.options import Sentences, Url, Writer

SOME_FAILED = 1
STOPPED = 3
"""2 is for a mistake in the command itself."""


def import_folder(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", exists=True, file_okay=False)],
    writer: Writer = None,
    sentences: Sentences = None,
    include_deleted: Annotated[
        bool, typer.Option("--include-deleted", help="Also the videos whose stories were deleted.")
    ] = False,
    url: Url = None,
) -> None:
    """Tell every video below a folder that the server does not have yet."""
    from platformdirs import user_cache_path, user_state_path

    from storyreel.importing.finding import find_videos
    from storyreel.importing.history import History
    from storyreel.importing.importer import Importer
    from storyreel.importing.report import reporting

    cache_dir = user_cache_path("storyreel", appauthor=False) / "hashes"
    with connected(url, STOPPED) as client:
        # A wrong address or key shows now, and is not taken for an outage.
        history = History(user_state_path("storyreel", appauthor=False) / "imported" / client.library_id())
        with reporting(folder) as report:
            videos = report.counted(find_videos(folder, report.add_unreadable))
            Importer(
                client, cache_dir, history, report.add, report.notice, writer, sentences, include_deleted
            ).run(videos)
    if report.failures:
        raise typer.Exit(SOME_FAILED)
