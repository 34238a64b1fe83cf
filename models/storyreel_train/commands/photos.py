"""`storyreel-train fit-photos`, `evaluate-photos`, `evaluate-vist` and `evaluate-writers`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storyreel_models.errors import InvalidOptionError
from storyreel_models.story import WRITERS, Kind, MediaFile, Options
from storyreel_train.commands.messages import warn

if TYPE_CHECKING:
    from storyreel_train.photos.recipes import Recipe

Data = Annotated[Path, typer.Argument(help="The research data: the folder that holds vist/ and flickr8k/.")]
Weights = Annotated[Path | None, typer.Option(help="The bundle. By default, the one that ships.")]
Work = Annotated[
    Path, typer.Option(help="For training curves, and the state that a killed run resumes from.")
]
Seed = Annotated[int, typer.Option(min=0)]
Rows = Annotated[
    list[str] | None,
    typer.Option("--row", help="A model of the paper's Table 1, such as XE-ss. By default, all."),
]
_WORK = Path("runs/photos")


def fit_photos(
    data: Data,
    weights: Annotated[
        Path, typer.Option(help="The bundle whose corpus is learned, and which gets the model.")
    ],
    work: Work = _WORK,
    seed: Seed = 0,
) -> None:
    """Train the model of `writer=seq2seq`, with sentences standing in for pictures."""
    from storyreel_models.bundle import Bundle
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_models.writers.seq2seq import NETWORK
    from storyreel_train.cache import Cache
    from storyreel_train.features import Features
    from storyreel_train.photos.fitting import fit
    from storyreel_train.photos.recipes import SERVED
    from storyreel_train.photos.research_data import CaptionedStories
    from storyreel_train.photos.served_lessons import served_lessons

    lessons = served_lessons(Bundle.load(weights), CaptionedStories(data, Features(Cache())), seed)
    model = fit(NETWORK, SERVED, lessons, seed, work)
    save_network(weights, NETWORK, model.config, model)


def evaluate_photos(
    data: Data, weights: Weights = None, rows: Rows = None, work: Work = _WORK, seed: Seed = 0
) -> None:
    """Measure story selection and the two-channel models, on stand-ins and on a few real sequences."""
    from storyreel_models.bundle import Bundle
    from storyreel_train.cache import Cache
    from storyreel_train.features import Features
    from storyreel_train.photos.albums import REAL, Shown
    from storyreel_train.photos.detector import Detector
    from storyreel_train.photos.research_data import CaptionedStories, read_real_sequences
    from storyreel_train.photos.served_lessons import served_lessons
    from storyreel_train.photos.tables import Run, detector_table, paper_tables, served_tables
    from storyreel_train.scoring import Scorer

    recipes, bundle, sequences = _recipes(rows, small=True), Bundle.load(weights), read_real_sequences(data)
    features, detector = Features(Cache()), Detector(Cache())
    captioned = CaptionedStories(data, features)
    albums = captioned.albums(seed)
    real = [
        Shown(each.album, features.photos(each.photos), detector.objects(each.photos), (), each.references)
        for each in sequences
    ]
    reserved = [shown for shown, each in zip(real, sequences, strict=True) if each.reserved]
    tests = {
        f"{albums.kind}, {len(albums.test)} test albums": albums.test,
        f"{REAL}, {len(reserved)} reserved sequences": reserved,
    }
    with Scorer() as scorer:
        run = Run(scorer, seed, work)
        _print(paper_tables(run, albums, recipes))
        _print(detector_table(run, bundle, real))
        _print(served_tables(run, bundle, served_lessons(bundle, captioned, seed), tests))


def evaluate_vist(
    stories: Annotated[Path, typer.Argument(help="The folder of {train,val,test}.story-in-sequence.json.")],
    photos: Annotated[Path, typer.Argument(help="A folder with the photos anywhere below it, named by id.")],
    rows: Rows = None,
    small: Annotated[bool, typer.Option("--small", help="Train narrower models, for 10 epochs.")] = False,
    resnet: Annotated[
        str, typer.Option(help="The timm model that gives the features.")
    ] = "timm/resnet152.tv_in1k",
    work: Work = _WORK,
    seed: Seed = 0,
) -> None:
    """Train the paper's models on VIST as published, and print its Tables 2 and 1."""
    from storyreel_train.cache import Cache
    from storyreel_train.photos.published import read_published
    from storyreel_train.photos.tables import Run, paper_tables
    from storyreel_train.scoring import Scorer

    recipes = _recipes(rows, small=small)
    with Scorer() as scorer:
        albums = read_published(stories, photos, Cache(), resnet, warn)
        _print(paper_tables(Run(scorer, seed, work), albums, recipes))


def evaluate_writers(
    data: Data,
    weights: Weights = None,
    reserved: Annotated[
        bool, typer.Option("--reserved/--open", help="Tune on the open sequences only.")
    ] = True,
    show: Annotated[bool, typer.Option("--show", help="Also print the stories.")] = False,
) -> None:
    """Score every writer of photo stories on real sequences, as the service tells them."""
    from storyreel_models.storyteller import Storyteller
    from storyreel_train.photos.albums import REAL
    from storyreel_train.photos.judge import Judge
    from storyreel_train.photos.research_data import read_real_sequences
    from storyreel_train.scoring import Scorer

    sequences = [each for each in read_real_sequences(data) if each.reserved == reserved]
    files = [[MediaFile(path, path.name) for path in each.photos] for each in sequences]
    writers = WRITERS[Kind.PHOTOS]
    storyteller = Storyteller.load(weights, writers)
    stories = {
        writer.value: [storyteller.tell_photos(photos, Options(writer)).text for photos in files]
        for writer in writers
    }
    heading = f"### Every writer ({REAL}, {len(sequences)} {'reserved' if reserved else 'open'} sequences)"
    with Scorer() as scorer:
        judge = Judge(scorer, [each.references for each in sequences])
        _print([heading, judge.compare(stories, dict.fromkeys(stories, writers[0].value))])
    if show:
        for item, photos in enumerate(files):
            told = (f"- {writer}: {texts[item]}" for writer, texts in stories.items())
            _print(["\n".join([" ".join(photo.name for photo in photos), *told])])


def _recipes(rows: list[str] | None, *, small: bool) -> dict[str, Recipe]:
    from storyreel_train.photos.recipes import PAPER

    if unknown := [row for row in rows or () if row not in PAPER]:
        raise InvalidOptionError(f"There is no row {unknown[0]!r}. Choose from: {', '.join(PAPER)}.")
    return {row: PAPER[row].small() if small else PAPER[row] for row in rows or PAPER}


def _print(blocks: Iterable[str]) -> None:
    for block in blocks:
        typer.echo(f"{block}\n")
