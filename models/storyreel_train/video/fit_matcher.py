"""The first two stages: the encoders on single clips (eq. 2), then the ResBRNN on whole stories (eq. 4)."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from storyreel_models.matching import Matcher
from storyreel_models.nets.encoder import Encoders, EncodersConfig
from storyreel_models.nets.resbrnn import ResBRNN, ResBRNNConfig
from storyreel_models.runtime.device import best_device
from storyreel_models.stretches import RELATED
from storyreel_train.datasets.splits import Split
from storyreel_train.video.footage import Kind
from storyreel_train.video.material import texts_of
from storyreel_train.video.ranking import RetrievalTask, batch_loss, tellings_of
from storyreel_train.video.recipes import CLIP_MARGIN, STORY_MARGIN, Learning
from storyreel_train.video.run import Run, batches, footage_bytes
from storyreel_train.video.words import Vocabulary

_PAIRED = (Kind.REAL, Kind.CAPTIONED)
_MOST_COMPARED = 1000


def untrained(run: Run) -> Matcher:
    """On the backbone, this is the frozen backbone itself."""
    torch.manual_seed(run.seed)
    recipe, read, footage = run.recipe, run.material.read, run.material.of(Split.TRAIN, *_PAIRED)
    frames = torch.from_numpy(np.concatenate([each.timeline.vectors for each in footage]))
    vocabulary_size, word_size = read.shape if isinstance(read, Vocabulary) else (0, frames.shape[1])
    config = EncodersConfig(
        frame_size=frames.shape[1],
        word_size=word_size,
        hidden_size=recipe.hidden_size,
        dropout=recipe.dropout,
        vocabulary_size=vocabulary_size,
    )
    encoders = Encoders(config)
    encoders.clip.standardise(frames)
    if not isinstance(read, Vocabulary):
        encoders.sentence.standardise(torch.from_numpy(read(texts_of(footage))))
    elif encoders.words:
        if read.vectors is not None:
            encoders.words.weight.requires_grad_(False).copy_(torch.from_numpy(read.vectors))
        encoders.sentence.standardise(encoders.words.weight.detach())
    return Matcher(encoders).to(best_device()).eval()


def fit_encoders(run: Run) -> Matcher:
    """The paper's EMB."""
    matcher = untrained(run)
    _fit(run, "EMB", matcher, run.recipe.encoders, CLIP_MARGIN, _PAIRED)
    return matcher


def fit_resbrnn(run: Run, emb: Matcher, *, shortcut: bool = True) -> Matcher:
    """`emb` is left as it is. The paper's recipe goes on training a copy of its encoders; ours does not."""
    torch.manual_seed(run.seed)
    encoders, unrelated = deepcopy(emb.encoders), None
    if run.recipe.on_backbone:
        encoders.requires_grad_(False)
        unrelated = _unrelated_cosine(run, emb)
    config = ResBRNNConfig(size=encoders.config.size, unrelated=unrelated, shortcut=shortcut)
    matcher = Matcher(encoders, ResBRNN(config)).to(best_device())
    # The shots of a joined video were never neighbours, so they teach little of context.
    real = all(run.material.of(split, Kind.REAL) for split in (Split.TRAIN, Split.VALIDATION))
    kinds = [Kind.REAL] if real else [Kind.REAL, Kind.JOINED]
    _fit(run, "ResBRNN" if shortcut else "BRNN", matcher, run.recipe.resbrnn, STORY_MARGIN, kinds)
    return matcher


def _unrelated_cosine(run: Run, emb: Matcher) -> float:
    """What frames of different videos or photos reach once in a hundred times."""
    footage = run.material.of(Split.TRAIN, *_PAIRED)
    middles = [each.timeline.vectors[[len(each.timeline.vectors) // 2]] for each in footage]
    frames = emb.stories([middles[:: 1 + len(middles) // _MOST_COMPARED]])
    cosines = (frames @ frames.T)[np.triu_indices(len(frames), 1)]
    return round(float(np.quantile(cosines, 0.99)), 2) if len(cosines) else RELATED


def _fit(
    run: Run, name: str, matcher: Matcher, learning: Learning, margin: float, kinds: Sequence[Kind]
) -> None:
    material = run.material
    train = material.of(Split.TRAIN, *kinds)
    videos = tellings_of(train, material)
    held_out = [material.of(Split.VALIDATION, kind) for kind in kinds]
    tasks = [RetrievalTask(footage, material) for footage in held_out if footage]

    def losses(generator: np.random.Generator) -> Iterator[Tensor]:
        tellings = [stories[generator.integers(len(stories))] for stories in videos]
        if not matcher.resbrnn:
            tellings = [pair for telling in tellings for pair in telling.pairs()]
        for batch in batches(tellings, learning.batch_size, generator):
            yield batch_loss(matcher, batch, margin)

    def mean_reciprocal_rank() -> float:
        return float(np.mean(1 / np.concatenate([task.ranks(matcher) for task in tasks])))

    run.train(name, matcher, learning, losses, mean_reciprocal_rank, footage_bytes(train, *held_out))
