"""`storyreel-train evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from storyreel_models.errors import InvalidOptionError
from storyreel_train.commands.messages import warn
from storyreel_train.commands.video_options import (
    DEFAULT_WORK,
    Base,
    Epochs,
    Folders,
    Pool,
    PoolOption,
    StandIns,
    Work,
    data_of,
)


class RecipeName(StrEnum):
    BACKBONE = "backbone"
    PAPER = "paper"


def evaluate(
    folders: Folders,
    recipes: Annotated[
        list[RecipeName] | None,
        typer.Option(
            "--recipe",
            help="Train and score it; a second is scored on retrieval only. With none, score the bundle.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to train each recipe.")] = 3,
    ablations: Annotated[bool, typer.Option(help="Also train the first recipe's ablations.")] = True,
    stand_ins: StandIns = None,
    base: Base = None,
    pool: PoolOption = Pool.CORPUS,
    resnet: Annotated[str, typer.Option(help="The paper's recipe's timm model.")] = "timm/resnet101.a1_in1k",
    word_vectors: Annotated[
        Path | None,
        typer.Option(help="A word2vec file for the paper's recipe. By default it learns its own."),
    ] = None,
    work: Work = DEFAULT_WORK,
    epochs: Epochs = None,
) -> None:
    """Print the video paper's Tables II to IV, and write a page of stories beside their frames."""
    from storyreel_train.scoring import Scorer
    from storyreel_train.video.material import gather
    from storyreel_train.video.measuring import Measurements, held_out
    from storyreel_train.video.recipes import BACKBONE, paper
    from storyreel_train.video.report import write_report
    from storyreel_train.video.run import Run
    from storyreel_train.video.systems import bundled_systems, fit_systems
    from storyreel_train.video.tables import tables

    if word_vectors and RecipeName.PAPER not in (recipes or ()):
        raise InvalidOptionError("Word vectors are for the paper's recipe. Add `--recipe paper`.")
    known = {RecipeName.BACKBONE: BACKBONE, RecipeName.PAPER: paper(resnet, word_vectors)}
    data = data_of(folders, stand_ins, base, pool, work)
    with Scorer() as scorer:
        measured = Measurements(scorer)
        if not recipes:
            measured.add(bundled_systems(Run(BACKBONE, gather(data, BACKBONE), 0, work), data.bundle))
        for number, name in enumerate(dict.fromkeys(recipes or ())):
            recipe = known[name].capped(epochs)
            material = gather(data, recipe)
            held_out(material)  # Refused now, not after hours of training.
            for seed in range(seeds):
                run = Run(recipe, material, seed, work)
                measured.add(fit_systems(run, stories=number == 0, ablations=ablations and number == 0))
    if scorer.warning:
        warn(scorer.warning)
    for heading, table in tables(measured.figures).items():
        typer.echo(f"### {heading}\n\n{table}\n")
    write_report(measured.examples, work / "report.html")
    typer.echo(f"Stories beside their frames: {work / 'report.html'}", err=True)
