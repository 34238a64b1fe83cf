"""`storyreel-train fit`."""

from pathlib import Path
from typing import Annotated

import typer

from storyreel_models.errors import BundleError
from storyreel_train.commands.video_options import (
    DEFAULT_WORK,
    Base,
    Epochs,
    Folders,
    Pool,
    StandIns,
    Work,
    data_of,
)

_ABLATIONS = "The paper's ablations"


def fit(
    folders: Folders,
    out: Annotated[Path, typer.Option(help="Where to write the bundle.")],
    stand_ins: StandIns = None,
    base: Base = None,
    work: Work = DEFAULT_WORK,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    epochs: Epochs = None,
    shortcut: Annotated[
        bool, typer.Option(help="Without it, a plain BRNN.", rich_help_panel=_ABLATIONS)
    ] = True,
    iou_reward: Annotated[
        bool,
        typer.Option("--iou-reward", help="Reward overlap with people's clips.", rich_help_panel=_ABLATIONS),
    ] = False,
    raw_features: Annotated[
        bool,
        typer.Option("--raw-features", help="The Narrator skips the encoder.", rich_help_panel=_ABLATIONS),
    ] = False,
    fixed_length: Annotated[
        bool, typer.Option("--fixed-length", help="Clips are all of one length.", rich_help_panel=_ABLATIONS)
    ] = False,
) -> None:
    """Train the encoders, the ResBRNN and the Narrator, and write a bundle that the service loads."""
    from storyreel_train.indexing.staging import check_replaceable
    from storyreel_train.video import systems
    from storyreel_train.video.fit_narrator import Variant
    from storyreel_train.video.material import gather
    from storyreel_train.video.recipes import BACKBONE
    from storyreel_train.video.run import Run

    data = data_of(folders, stand_ins, base, Pool.CORPUS, work)
    if data.bundle.folder.resolve() in out.resolve().parents or work.resolve().is_relative_to(out.resolve()):
        raise BundleError(
            f"{out} must not lie inside {data.bundle.folder}, nor hold {work}. Write somewhere else."
        )
    check_replaceable(out)
    recipe = BACKBONE.capped(epochs)
    run = Run(recipe, gather(data, recipe), seed, work)
    selector = systems.fit(run, Variant(iou_reward, raw_features, fixed_length), shortcut=shortcut)
    systems.write_bundle(selector, data.bundle, out)
    for name, curves in run.curves.items():
        before, after = curves.scores[0], curves.scores[curves.best_epoch]
        typer.echo(
            f"{name}: validation score {before:.3f} untrained, {after:.3f} at epoch {curves.best_epoch}"
        )
    typer.echo(f"Curves: {run.curves_path}\nServe it with STORYREEL_WEIGHTS_DIR={out}")
