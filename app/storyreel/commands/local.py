"""The commands that run the models on this machine."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from storyreel.commands.failing import plain_errors
from storyreel.commands.options import AsJson, Sentences, Writer
from storyreel_models.story import Kind, MediaFile


def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, requests need an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Work the queue too, or leave that to other nodes.")] = True,
) -> None:
    """Migrate the database, load the models, serve the API and work the queue."""
    from storyreel import server
    from storyreel.settings import read_settings

    _run_until_stopped(lambda: server.serve(read_settings(), host, port, worker))


def worker() -> None:
    """Work the queue only, beside a server with the same database and media."""
    from storyreel import server
    from storyreel.settings import read_settings

    _run_until_stopped(lambda: server.work(read_settings()))


def tell(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", exists=True, dir_okay=False, help="One video, or photos in order."),
    ],
    writer: Writer = None,
    sentences: Sentences = None,
    as_json: AsJson = False,
) -> None:
    """Print the story of one video, or of several photos. Needs no server, and stores nothing."""
    from storyreel import terminal
    from storyreel.decoders import IsolatedReader
    from storyreel.settings import read_settings
    from storyreel.telling import check_files, choose_options, display_name, tell_story
    from storyreel_models.media.photos import is_photo

    with plain_errors():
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
    telling = terminal.as_telling(story, kind, options.writer, storyteller.model_version)
    terminal.print_story(telling, [file.name for file in files], as_json)


def fetch_models() -> None:
    """Download and prepare everything needed to run offline."""
    from storyreel.settings import read_settings
    from storyreel_models.backbone import SentenceEmbedder
    from storyreel_models.storyteller import Storyteller

    with plain_errors():
        settings = read_settings()
        Storyteller.load(settings.weights_dir, settings.writers)
        SentenceEmbedder()  # Only a search needs it, and would have to wait for its conversion.
    typer.echo("The models are ready. Storyreel now runs offline.")


def _run_until_stopped(run: Callable[[], None]) -> NoReturn:
    from storyreel.decoders import remove_helper_socket

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plain_errors(), suppress(KeyboardInterrupt):
        run()
    # All is saved and closed. An ordinary exit would wait for a model call that cannot be interrupted.
    remove_helper_socket()
    os._exit(0)
