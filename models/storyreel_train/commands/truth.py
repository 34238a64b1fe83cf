"""The commands that fit to `labels/`, and the one that calibrates the int8 towers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from storyreel_train.features import Features

Data = Annotated[
    Path, typer.Argument(exists=True, file_okay=False, help="The folder that the labels' files are in.")
]
Labels = Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A JSON Lines file of labels.")]
Target = Annotated[
    Path, typer.Option(exists=True, file_okay=False, help="The bundle to write the network into.")
]
Seed = Annotated[int, typer.Option(min=0)]
_PICTURES = Path("labels/pictures.jsonl")


def fit_writer(
    data: Data,
    bundle: Target,
    labels: Labels = _PICTURES,
    epochs: Annotated[int, typer.Option(min=1)] = 2,
    seed: Seed = 0,
) -> None:
    """Train the evidence writer's adapters on pictures with sentences written for them."""
    from storyreel_models.bundle import Bundle
    from storyreel_models.nets.adapters import NAME
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_train.truth.labels import LabelledPicture, read_labels, read_pictures
    from storyreel_train.truth.writer import fit_adapters

    corpus = Bundle.load(bundle).corpus
    written = [label for label in read_labels(labels, LabelledPicture) if label.written]
    tokens = _features().writer_tokens(read_pictures(data, written))
    state = _state_path(NAME, labels, corpus.stories, tokens[0].tobytes(), epochs, seed)
    adapters, curves = fit_adapters(written, tokens, corpus, epochs, seed, state)
    save_network(bundle, NAME, adapters.config, adapters)
    typer.echo(f"Validation loss: {-curves.scores[0]:.3f} before, {-max(curves.scores[1:]):.3f} after.")


def fit_checker(data: Data, bundle: Target, labels: Labels = _PICTURES, seed: Seed = 0) -> None:
    """Fit the truth check to sentences that were judged against pictures."""
    from storyreel_models.bundle import Bundle
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_models.nets.truth import NAME
    from storyreel_train.truth import checker
    from storyreel_train.truth.labels import LabelledPicture, read_labels, read_pictures

    loaded, judged, features = Bundle.load(bundle), read_labels(labels, LabelledPicture), _features()
    pictures = features.pictures(read_pictures(data, judged))
    files = sorted({label.file for label in judged if label.time_s is not None})
    videos = dict(zip(files, features.videos([data / file for file in files]), strict=True))
    stories = [
        videos[label.file].vectors if label.file in videos else picture[None]
        for label, picture in zip(judged, pictures, strict=True)
    ]
    # Of the vectors that are searched, so that new encoders or a new corpus start the fitting afresh.
    state = _state_path(NAME, labels, loaded.searched_vectors[:, 0].tobytes(), seed)
    net, curves = checker.fit_checker(loaded, judged, pictures, stories, features, seed, state)
    save_network(bundle, NAME, net.config, net)
    typer.echo(f"Validation loss: {-curves.scores[0]:.3f} before, {-max(curves.scores[1:]):.3f} after.")


def fit_events(
    data: Data, bundle: Target, labels: Labels = Path("labels/events.jsonl"), seed: Seed = 0
) -> None:
    """Fit the event scores, and report how often the type is right on the labels kept aside."""
    from storyreel_models.bundle import Bundle
    from storyreel_models.events import EventClassifier
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_models.nets.event_scorer import NAME
    from storyreel_models.voting import Ballot
    from storyreel_train.truth.events import fit_event_scorer, read_occasions, report

    loaded = Bundle.load(bundle)
    ballot, (taught, kept_aside) = Ballot(loaded), read_occasions(data, labels, _features())
    scorer = fit_event_scorer(ballot, taught, seed)
    save_network(bundle, NAME, scorer.config, scorer)
    typer.echo(report(EventClassifier(loaded, ballot), kept_aside))


def calibrate(data: Data, labels: Labels = _PICTURES, seed: Seed = 0) -> None:
    """Find the towers' int8 ranges again, inside the installed package. Every vector then changes."""
    import random

    from storyreel_models.bundle import Bundle
    from storyreel_train.calibration import PICTURES, calibrate_towers
    from storyreel_train.truth.labels import LabelledPicture, read_labels, read_pictures

    shuffler, shown = random.Random(seed), read_labels(labels, LabelledPicture)
    scenes = Bundle.load().corpus.scenes
    pictures = read_pictures(data, shuffler.sample(shown, min(PICTURES, len(shown))))
    calibrate_towers(pictures, [scene.seen for scene in shuffler.sample(scenes, len(scenes))])


def _features() -> "Features":
    from storyreel_train.cache import Cache
    from storyreel_train.features import Features

    return Features(Cache())


def _state_path(name: str, labels: Path, *settings: object) -> Path:
    import hashlib

    from platformdirs import user_cache_path

    digest = hashlib.sha256(labels.read_bytes() + repr(settings).encode()).hexdigest()[:16]
    return user_cache_path("storyreel") / "runs" / f"{name}-{digest}.pt"
