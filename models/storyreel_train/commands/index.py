"""`storyreel-train index`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from storyreel_models.errors import BundleError, InvalidOptionError


def index(
    out: Annotated[Path, typer.Option(help="The bundle's folder, to serve with STORYREEL_WEIGHTS_DIR.")],
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            exists=True,
            help="Files or folders: .txt, .csv, .scenes, Video Story, ActivityNet Captions or VIST.",
        ),
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Leave out the base bundle's scenes.")] = False,
    base: Annotated[
        Path | None, typer.Option(help="The bundle to start from. By default, the one that ships.")
    ] = None,
) -> None:
    """Build a bundle from our scenes and your sentences. With --out alone, index a bundle again in place."""
    from storyreel_models.bundle import MANIFEST, shipped_folder
    from storyreel_train.cache import Cache
    from storyreel_train.features import Features
    from storyreel_train.indexing.building import build, reindex

    if only and not sources:
        raise InvalidOptionError("--only needs files of sentences.")
    repeats = 0
    try:
        embed = Features(Cache()).sentences
        if not sources and not base and (out / MANIFEST).exists():
            bundle = reindex(out, embed)
        else:
            bundle, repeats = build(sources or [], out, base or shipped_folder(), embed, only=only)
    except OSError as error:
        raise BundleError(f"The bundle could not be written to {out}: {error}") from error

    counts = Counter(scene.event_type for scene in bundle.corpus.scenes)
    width = max(map(len, counts))
    for event_type, count in sorted(counts.items()):
        typer.echo(f"{event_type:<{width}}  {count:>7,}")
    typer.echo(f"\nScenes: {counts.total():,}. Event types: {len(counts)}. Repeats left out: {repeats:,}.")
    typer.echo(f"Serve it with STORYREEL_WEIGHTS_DIR={bundle.folder.resolve()}")
