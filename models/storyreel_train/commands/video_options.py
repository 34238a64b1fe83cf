"""What `fit` and `evaluate` both take."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storyreel_train.commands.messages import warn

if TYPE_CHECKING:
    from storyreel_train.video.material import Data

DEFAULT_WORK = Path("runs/video")


class Pool(StrEnum):
    CORPUS = "corpus"
    TRAINING = "training"


Folders = Annotated[
    list[Path],
    typer.Argument(
        help="Folders of videos with timed stories (Video Story or ActivityNet Captions layout), "
        "or of clips and photos with captions (MSR-VTT or Flickr8k layout)."
    ),
]
StandIns = Annotated[
    list[Path] | None,
    typer.Option("--stand-ins", help="A folder of timed stories without videos, for the Narrator."),
]
Base = Annotated[Path | None, typer.Option(help="The bundle to start from. By default, the one that ships.")]
PoolOption = Annotated[
    Pool, typer.Option(help="Tell stories from the bundle's corpus, or from the training sentences.")
]
Work = Annotated[
    Path, typer.Option(help="For curves, reports, and the state that a killed run resumes from.")
]
Epochs = Annotated[
    int | None, typer.Option(min=1, help="Stop each stage after this many epochs at the latest.")
]


def data_of(
    folders: list[Path], stand_ins: list[Path] | None, base: Path | None, pool: Pool, work: Path
) -> Data:
    from storyreel_models.bundle import Bundle
    from storyreel_train.cache import Cache
    from storyreel_train.video.material import Data

    return Data(folders, stand_ins or [], Bundle.load(base), pool is Pool.TRAINING, Cache(), work, warn)
