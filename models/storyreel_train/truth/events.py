"""Fits the event scorer to labelled videos and photos, and to longer stories put together from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from storyreel_models.events import EventClassifier
from storyreel_models.media.photos import is_photo
from storyreel_models.nets.event_scorer import EventScorer, EventScorerConfig
from storyreel_models.retrieval.corpus import NO_EVENT
from storyreel_models.story import MediaFile
from storyreel_models.vectors import Vectors
from storyreel_models.voting import Ballot
from storyreel_train.datasets.json_files import read_json_lines
from storyreel_train.datasets.splits import Split
from storyreel_train.features import Features
from storyreel_train.truth.labels import LabelledEvent

_FALSE_EVENTS = 0.028
"""The share of eventless stories that the threshold lets through, short of the 5% promised."""
_JOINED_STORIES = 600
_MOST_NEUTRAL_PARTS = 12


@dataclass(frozen=True, slots=True)
class Occasion:
    event_type: str
    pictures: Vectors


def read_occasions(data: Path, labels: Path, features: Features) -> tuple[list[Occasion], list[Occasion]]:
    """Those to fit to, and those kept aside."""
    labelled = read_json_lines(labels, LabelledEvent)
    files = sorted({file for label in labelled for file in label.files})
    photos = [file for file in files if is_photo(MediaFile(data / file, file))]
    videos = sorted(set(files) - set(photos))
    seen = dict(zip(photos, features.photos([data / file for file in photos])[:, None], strict=True))
    timelines = features.videos([data / file for file in videos])
    seen |= {file: timeline.vectors for file, timeline in zip(videos, timelines, strict=True)}
    taught: list[Occasion] = []
    kept_aside: list[Occasion] = []
    for label in labelled:
        pictures = np.concatenate([seen[file] for file in label.files])
        (kept_aside if label.split is Split.TEST else taught).append(Occasion(label.event_type, pictures))
    return taught, kept_aside


def report(classifier: EventClassifier, ballot: Ballot, occasions: Sequence[Occasion]) -> str:
    said = [
        (each.event_type, classifier.classify(ballot.votes(each.pictures)).event_type) for each in occasions
    ]
    tallies = {
        "Right": [label == answer for label, answer in said],
        "Events named rightly": [label == answer for label, answer in said if label != NO_EVENT],
        "Events called `other`": [answer == NO_EVENT for label, answer in said if label != NO_EVENT],
        "Eventless, but given an event": [answer != NO_EVENT for label, answer in said if label == NO_EVENT],
    }
    return "\n".join(f"{name}: {sum(each)} of {len(each)}" for name, each in tallies.items())


def fit_event_scorer(ballot: Ballot, occasions: Sequence[Occasion], seed: int) -> EventScorer:
    shares = [(each.event_type, ballot.event_shares(ballot.votes(each.pictures))) for each in occasions]
    stories = [story for story in shares if len(story[1]) > 1] + list(
        _joined(shares, np.random.default_rng(seed))
    )
    events = np.array(ballot.event_types) != NO_EVENT
    summaries = torch.from_numpy(np.stack([ballot.summaries(story)[events] for _, story in stories]))
    right = torch.from_numpy(
        np.array([label for label, _ in stories])[:, None] == np.array(ballot.event_types)[events]
    )

    scorer = EventScorer(EventScorerConfig(threshold=0.5))
    optimiser = torch.optim.LBFGS(scorer.parameters(), max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misfit = nn.functional.binary_cross_entropy_with_logits(
            scorer(summaries), right.float(), reduction="sum"
        )
        total = misfit / len(stories)
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    eventless = scorer.requires_grad_(False)(summaries[~right.any(dim=1)]).amax(dim=1).sigmoid()
    scorer.config.threshold = round(float(eventless.quantile(1 - _FALSE_EVENTS)), 3)
    return scorer


def _joined(
    shares: Sequence[tuple[str, Vectors]], generator: np.random.Generator
) -> Iterator[tuple[str, Vectors]]:
    """One telling clip or photo among neutral ones, and as often neutral ones alone."""
    for number in range(_JOINED_STORIES):
        label, first = shares[
            generator.choice([n for n, (label, _) in enumerate(shares) if label != NO_EVENT])
        ]
        # Photos with photos, and clips with clips.
        neutral = [
            story for label, story in shares if label == NO_EVENT and (len(story) > 1) == (len(first) > 1)
        ]
        parts = [
            neutral[n] for n in generator.choice(len(neutral), generator.integers(2, _MOST_NEUTRAL_PARTS + 1))
        ]
        yield (
            (label, np.concatenate([first, *parts[1:]])) if number % 2 else (NO_EVENT, np.concatenate(parts))
        )
