"""Fits the truth check to sentences that were judged against their pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from storyreel_models.backbone import DIMENSIONS
from storyreel_models.bundle import Bundle
from storyreel_models.checking import CLUES, IS_DRAFT, NEIGHBOURS, Checker, Claims, Sight
from storyreel_models.nets.truth import TruthConfig, TruthNet
from storyreel_models.vectors import Vectors
from storyreel_train.datasets.splits import Split
from storyreel_train.features import Features
from storyreel_train.loop import Curves, Schedule, Stage, train
from storyreel_train.truth.labels import Grade, LabelledPicture

_HIDDEN = 32
_BATCH = 512
_LEARNING_RATE = 0.01
_WORDING_PENALTY = 2e-5
_SCHEDULE = Schedule(epochs=40, patience=8)
_WELL_LABELLED_EVENTS = {"other", "sports", "cooking", "performance"}


@dataclass(frozen=True, slots=True)
class Judged:
    """One row a judged sentence."""

    clues: Tensor
    sentences: Tensor
    grades: Tensor


def fit_checker(
    bundle: Bundle,
    labels: Sequence[LabelledPicture],
    pictures: Vectors,
    stories: Sequence[Vectors],
    features: Features,
    seed: int,
    state_path: Path,
) -> tuple[TruthNet, Curves]:
    """`stories` holds, for each picture, all the frames of its video, or else the photo alone."""
    torch.manual_seed(seed)
    net = TruthNet(TruthConfig(clues=CLUES, hidden=_HIDDEN, dimensions=DIMENSIONS))
    net.typical_picture = torch.from_numpy(
        pictures[[label.split is Split.TRAIN for label in labels]].mean(axis=0)
    )
    net.typical_sentence = torch.from_numpy(bundle.scene_vectors.mean(axis=0))
    checker = Checker(bundle, net)
    queries = bundle.matcher.stories([[picture[None]] for picture in pictures])
    _, neighbours = bundle.scene_index().search(queries, NEIGHBOURS)
    texts = sorted({text for label in labels for text in (*label.judged, *label.drafts)})
    vectors = dict(zip(texts, features.sentences(texts), strict=True))

    def judged(split: Split) -> Judged:
        rows = [
            (checker.clues(Sight(picture[None], story, near), claims)[0], claims.vectors, grades)
            for label, picture, story, near in zip(labels, pictures, stories, neighbours, strict=True)
            if label.split is split
            for claims, grades in _claims(label, vectors)
        ]
        return Judged(*(torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True)))

    taught, held_out = judged(Split.TRAIN), judged(Split.VALIDATION)
    net.clue_mean, net.clue_spread = taught.clues.mean(0), taught.clues.std(0).clamp(min=1e-3)
    topics = _unlabelled_topics(bundle)

    def losses(generator: np.random.Generator) -> Iterator[Tensor]:
        for rows in torch.split(torch.from_numpy(generator.permutation(len(taught.grades))), _BATCH):
            loss = _loss(net, Judged(taught.clues[rows], taught.sentences[rows], taught.grades[rows]))
            yield loss + _WORDING_PENALTY * net.wording.square().sum()
            net.wording.data -= topics @ (topics.T @ net.wording.data)

    optimiser = torch.optim.AdamW(net.parameters(), _LEARNING_RATE)
    stage = Stage("Truth check", net, optimiser, losses, lambda: -float(_loss(net, held_out)))
    curves = train(stage, _SCHEDULE, seed, state_path)
    _calibrate(net, held_out)
    return net, curves


@torch.no_grad()
def _calibrate(net: TruthNet, held_out: Judged) -> None:
    """Shifts the chances of drafts until they are true as often as it says, on pictures kept aside."""
    drafted = held_out.clues[:, IS_DRAFT] > 0
    if not drafted.any():
        return
    logits = net(held_out.clues[drafted], held_out.sentences[drafted])[:, 0]
    share = (held_out.grades[drafted] >= Grade.TRUE).float().mean()
    shifts = torch.linspace(-2, 2, 401)
    shift = shifts[((logits + shifts[:, None]).sigmoid().mean(dim=1) - share).abs().argmin()]
    net.direct.weight[0, IS_DRAFT] += shift * net.clue_spread[IS_DRAFT]
    net.direct.bias[0] += shift * net.clue_mean[IS_DRAFT]


def _claims(label: LabelledPicture, vectors: dict[str, Vectors]) -> Iterator[tuple[Claims, list[Grade]]]:
    if label.judged:
        yield (
            Claims(list(label.judged), np.stack([vectors[text] for text in label.judged])),
            [*label.judged.values()],
        )
    if label.drafts:
        chances = [draft.log_chances for draft in label.drafts.values()]
        claims = Claims(list(label.drafts), np.stack([vectors[text] for text in label.drafts]), chances)
        yield claims, [draft.grade for draft in label.drafts.values()]


def _loss(net: TruthNet, judged: Judged) -> Tensor:
    true, specific = judged.grades >= Grade.TRUE, judged.grades == Grade.SPECIFIC
    targets = torch.stack([true, specific], dim=1).float()
    weights = torch.stack([torch.ones_like(true), true], dim=1).float()
    return nn.functional.binary_cross_entropy_with_logits(
        net(judged.clues, judged.sentences), targets, weights
    )


def _unlabelled_topics(bundle: Bundle) -> Tensor:
    """(dimensions, topics), orthonormal: the directions that the wording term must be blind to.

    The labelled pictures hold hardly a wedding, so it would learn that every sentence about one is false.
    """
    events = np.array([scene.event_type for scene in bundle.corpus.scenes])
    others = sorted(set(events) - _WELL_LABELLED_EVENTS)
    centres = [bundle.scene_vectors[events == event].mean(axis=0) for event in others]
    basis: Tensor = torch.linalg.qr(
        torch.tensor(np.reshape(centres, (-1, DIMENSIONS)) - bundle.scene_vectors.mean(axis=0)).float().T
    ).Q
    return basis
