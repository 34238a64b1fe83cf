"""The `storyreel` command. Each subcommand imports what it needs, so that `--help` is instant."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from storyreel_models.errors import StoryreelError
from storyreel_models.story import MAX_SENTENCES, Kind, MediaFile, WriterName

app = typer.Typer(
    help="Turns a long video, or a few photos, into a short, true, written story.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, requests need an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Work the queue too, or leave that to other nodes.")] = True,
) -> None:
    """Migrate the database, load the models, serve the API and work the queue."""
    from storyreel import server
    from storyreel.settings import read_settings

    _run_until_stopped(lambda: server.serve(read_settings(), host, port, worker))


@app.command()
def worker() -> None:
    """Work the queue only, beside a server with the same database and media."""
    from storyreel import server
    from storyreel.settings import read_settings

    _run_until_stopped(lambda: server.work(read_settings()))


@app.command()
def tell(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", exists=True, dir_okay=False, help="One video, or photos in order."),
    ],
    writer: Annotated[
        WriterName | None, typer.Option(help="By default, the truest for the kind of story.")
    ] = None,
    sentences: Annotated[
        int | None, typer.Option(min=1, max=MAX_SENTENCES, help="About how many, for a video.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the API's field names.")] = False,
) -> None:
    """Print the story of one video, or of several photos. Needs no server, and stores nothing."""
    from storyreel import terminal
    from storyreel.decoders import IsolatedReader
    from storyreel.settings import read_settings
    from storyreel.telling import check_files, choose_options, display_name, tell_story
    from storyreel_models.media.photos import is_photo

    with _plain_errors():
        settings = read_settings()
        files = [MediaFile(path, display_name(path.name)) for path in paths]
        kind = Kind.VIDEO if len(files) == 1 and not is_photo(files[0]) else Kind.PHOTOS
        options = choose_options(kind, writer and writer.value, sentences, settings.writers)
        reader = IsolatedReader(settings.decode_timeout_s)
        check_files(reader, kind, files)

        from storyreel_models.storyteller import Storyteller

        storyteller = Storyteller.load(settings.weights_dir, [options.writer])
        with terminal.progress_bar() as progress:
            story = tell_story(storyteller, reader, kind, files, options, progress)
    if as_json:
        typer.echo(terminal.as_json(story, kind, options.writer, storyteller.model_version))
    else:
        typer.echo(terminal.as_text(story, files))
        for warning in story.warnings:
            typer.echo(f"Warning: {warning}", err=True)


@app.command()
def fetch_models() -> None:
    """Download and prepare everything needed to run offline."""
    from storyreel.settings import read_settings
    from storyreel_models.storyteller import Storyteller

    with _plain_errors():
        settings = read_settings()
        Storyteller.load(settings.weights_dir, settings.writers)
    typer.echo("The models are ready. Storyreel now runs offline.")


def _run_until_stopped(run: Callable[[], None]) -> NoReturn:
    from storyreel.decoders import remove_helper_socket

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _plain_errors(), suppress(KeyboardInterrupt):
        run()
    # All is saved and closed. An ordinary exit would wait for a model call that cannot be interrupted.
    remove_helper_socket()
    os._exit(0)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except StoryreelError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error
