"""The commands that fit to `labels/`, and the one that calibrates the int8 models."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storyreel_train.datasets.splits import Split, split_of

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
_IMITATED_PICTURES = 1500


def fit_writer(
    data: Data,
    bundle: Target,
    labels: Labels = _PICTURES,
    epochs: Annotated[int, typer.Option(min=1)] = 2,
    seed: Seed = 0,
) -> None:
    """Train the evidence writer's connector and adapters on pictures with sentences written for them."""
    import torch

    from storyreel_models.backbone import whole
    from storyreel_models.bundle import Bundle
    from storyreel_models.nets import adapters, connector
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_train.datasets.json_files import read_json_lines
    from storyreel_train.truth import writer
    from storyreel_train.truth.connector import imitating
    from storyreel_train.truth.labels import LabelledPicture, read_pictures

    loaded, features = Bundle.load(bundle), _features()
    written = [label for label in read_json_lines(labels, LabelledPicture) if label.written]
    pictures = read_pictures(data, written)
    seen = features.pictures(pictures)
    shown = [n for n, label in enumerate(written) if label.split is Split.TRAIN][:_IMITATED_PICTURES]
    tokens = features.writer_tokens([pictures[n] for n in shown])
    connected = imitating(torch.from_numpy(seen[shown]), torch.from_numpy(tokens))
    samples = [
        writer.Sample(label.split, label.written, scenes, torch.from_numpy(each))
        for label, scenes, each in zip(written, writer.best_scenes(loaded, whole(seen)), seen, strict=True)
        if label.written
    ]
    state = _state_path(adapters.NAME, labels, loaded.corpus.stories, seen[0].tobytes(), epochs, seed)
    adapted, curves = writer.fit_writer(samples, connected, loaded.corpus, epochs, seed, state)
    save_network(bundle, connector.NAME, connected.config, connected)
    save_network(bundle, adapters.NAME, adapted.config, adapted)
    typer.echo(f"Validation loss: {-curves.scores[0]:.3f} before, {-max(curves.scores[1:]):.3f} after.")


def fit_checker(data: Data, bundle: Target, labels: Labels = _PICTURES, seed: Seed = 0) -> None:
    """Fit the truth check to sentences that were judged against pictures."""
    from storyreel_models.backbone import whole
    from storyreel_models.bundle import Bundle
    from storyreel_models.nets.checkpoint import save_network
    from storyreel_models.nets.truth import NAME
    from storyreel_train.datasets.json_files import read_json_lines
    from storyreel_train.truth import checker
    from storyreel_train.truth.labels import LabelledPicture, read_pictures

    loaded, judged, features = Bundle.load(bundle), read_json_lines(labels, LabelledPicture), _features()
    pictures = whole(features.pictures(read_pictures(data, judged)))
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


def fit_interest(bundle: Target, labels: Labels = Path("labels/sentences.jsonl")) -> None:
    """Fit how much a sentence is worth a line in a story, and report how well on the ratings kept aside."""
    import torch

    from storyreel_models.nets.checkpoint import save_network
    from storyreel_models.nets.interest import NAME
    from storyreel_train.datasets.json_files import read_json_lines
    from storyreel_train.truth import interest
    from storyreel_train.truth.labels import MOST_INTEREST, RatedSentence

    rated = read_json_lines(labels, RatedSentence)
    sentences = torch.from_numpy(_features().sentences([each.text for each in rated]))
    ratings = torch.tensor([each.interest / MOST_INTEREST for each in rated])
    taught = torch.tensor([split_of(each.text) is not Split.TEST for each in rated])
    net = interest.fit_interest(sentences[taught], ratings[taught])
    save_network(bundle, NAME, net.config, net)
    correlation = torch.stack([net(sentences), ratings])[:, ~taught].corrcoef()[0, 1]
    typer.echo(f"Correlation with the {int((~taught).sum())} ratings kept aside: {correlation:.2f}.")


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
    typer.echo(report(EventClassifier(loaded, ballot), ballot, kept_aside))


class Quantised(StrEnum):
    PICTURES = "pictures"
    SENTENCES = "sentences"
    WRITER = "writer"


def calibrate(
    data: Data,
    only: Annotated[Quantised | None, typer.Option(help="One model, and not all three.")] = None,
    labels: Labels = _PICTURES,
    seed: Seed = 0,
) -> None:
    """Find the models' int8 ranges again, inside the installed package."""
    import random

    from storyreel_models.bundle import Bundle
    from storyreel_train import calibration
    from storyreel_train.datasets.json_files import read_json_lines
    from storyreel_train.truth.labels import LabelledPicture, read_pictures

    shuffler, bundle = random.Random(seed), Bundle.load()
    shown = read_json_lines(labels, LabelledPicture)
    pictures = read_pictures(data, shuffler.sample(shown, min(calibration.PICTURES, len(shown))))
    scenes = shuffler.sample(bundle.corpus.scenes, len(bundle.corpus.scenes))
    if only in (None, Quantised.PICTURES):
        calibration.calibrate_pictures(pictures)
    if only in (None, Quantised.SENTENCES):
        calibration.calibrate_sentences(scenes)
    if only in (None, Quantised.WRITER):
        calibration.calibrate_decoder(bundle, _features().pictures(pictures), scenes)


def _features() -> "Features":
    from storyreel_train.cache import Cache
    from storyreel_train.features import Features

    return Features(Cache())


def _state_path(name: str, labels: Path, *settings: object) -> Path:
    import hashlib

    from platformdirs import user_cache_path

    digest = hashlib.sha256(labels.read_bytes() + repr(settings).encode()).hexdigest()[:16]
    return user_cache_path("storyreel") / "runs" / f"{name}-{digest}.pt"
