"""Trains a two-channel model by cross-entropy."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from storyreel_models.nets.story_words import END, PAD, common_words
from storyreel_models.nets.two_channel import Encoded, TwoChannel, padded
from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.vectors import Vectors
from storyreel_train.loop import Stage, plot_curves, train
from storyreel_train.photos.recipes import Recipe

_WARM_UP = 0.03
_SORTED_BATCHES = 16


@dataclass(frozen=True, slots=True)
class Example:
    pictures: Vectors
    evidence: Sequence[Sequence[str]]
    """Stories of a sentence a picture, best first. A model reads as many as it was built for."""
    sentences: Sequence[str]
    """One a picture. An empty one is not learned from."""


@dataclass(frozen=True, slots=True)
class Lessons:
    """Every example has the same number of pictures."""

    draw: Callable[[np.random.Generator], Sequence[Example]]
    """An epoch's examples."""
    validation: Sequence[Example]
    sentences: Sequence[str]
    """What the vocabulary is taken from."""


def fit(name: str, recipe: Recipe, lessons: Lessons, seed: int, work_folder: Path) -> TwoChannel:
    """Resumes from `work_folder`, where it also leaves a picture of the curves."""
    sample = lessons.draw(np.random.default_rng(seed))
    words = common_words(lessons.sentences, recipe.min_word_count)
    recipe = recipe.changed(words=words, picture_size=sample[0].pictures.shape[1])
    torch.manual_seed(seed)
    model = TwoChannel(recipe.network)
    if model.picture_encoder:
        model.picture_encoder.standardise_to(torch.from_numpy(np.vstack([each.pictures for each in sample])))
    steps = recipe.schedule.epochs * -(-len(sample) // recipe.batch_stories)
    trainer = _Trainer(model.to(best_device()), recipe, lessons, steps)
    stage = Stage(name, model, trainer.optimiser, trainer.losses, trainer.validate)
    state_path = work_folder / f"{name}-{_fingerprint(recipe, seed, [*sample, *lessons.validation])}.pt"
    plot_curves({name: train(stage, recipe.schedule, seed, state_path)}, work_folder / f"{name}.png")
    return model


def sentence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy averaged over each sentence's length, then over the sentences."""
    real = targets != PAD
    lengths = real.sum(dim=-1, keepdim=True).expand_as(real)[real]
    losses = nn.functional.cross_entropy(logits.float(), targets[real], reduction="none")
    return (losses / lengths).sum() / real.any(dim=-1).sum()


class _Trainer:
    def __init__(self, model: TwoChannel, recipe: Recipe, lessons: Lessons, steps: int) -> None:
        self._model, self._recipe, self._lessons, self._steps = model, recipe, lessons, steps
        self._device = best_device()
        self._encode = cache(model.words.encode)
        self.optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)

    def losses(self, generator: np.random.Generator) -> Iterator[Tensor]:
        for batch in self._batches(self._lessons.draw(generator), generator):
            # The optimiser's own count, because that is what a resumed run gets back.
            done = (float(self.optimiser.state[self._model.output.bias].get("step", 0)) + 1) / self._steps
            if self._recipe.anneals:
                share = min(done / _WARM_UP, max(1 - done, 0))
                self.optimiser.param_groups[0]["lr"] = share * self._recipe.learning_rate
            yield self._loss(batch, done * self._recipe.sampled_share)

    def validate(self) -> float:
        batches = self._batches(self._lessons.validation, np.random.default_rng(0))
        return -float(
            np.average([self._loss(batch, 0).item() for batch in batches], weights=[*map(len, batches)])
        )

    def _batches(self, examples: Sequence[Example], generator: np.random.Generator) -> list[list[Example]]:
        """Stories whose longest sentences are alike go together, so that little of a batch is padding."""
        size = self._recipe.batch_stories
        order = generator.permutation(len(examples))
        longest = [max(len(self._encode(text)) for text in examples[item].sentences) for item in order]
        order = order[np.lexsort((np.array(longest), np.arange(len(order)) // (size * _SORTED_BATCHES)))]
        starts = generator.permutation(np.arange(0, len(order), size))
        return [[examples[item] for item in order[start : start + size]] for start in starts]

    def _loss(self, batch: Sequence[Example], sampled_share: float) -> Tensor:
        pictures = torch.from_numpy(np.stack([example.pictures for example in batch])).to(self._device)
        stories, photos, count = *pictures.shape[:2], self._model.config.evidence_stories
        read = padded(
            [self._encode(text) for each in batch for story in each.evidence[:count] for text in story]
        )
        targets = padded([self._encode(text) if text else [] for each in batch for text in each.sentences])
        targets = targets.view(stories, photos, -1).to(self._device)
        previous = nn.functional.pad(targets[..., :-1], (1, 0), value=END).masked_fill(targets == PAD, PAD)
        with torch.autocast("cpu", torch.bfloat16, enabled=fastest_dtype() == torch.bfloat16):
            encoded = self._model.encode(
                pictures, read.view(stories, count, photos, read.shape[1]).to(self._device)
            )
            if sampled_share:
                previous = self._with_guesses(encoded, previous, sampled_share)
            return sentence_loss(self._model(encoded, previous), targets)

    def _with_guesses(self, encoded: Encoded, previous: Tensor, share: float) -> Tensor:
        """Scheduled sampling in two passes (Duckworth et al. 2019), each over whole sentences."""
        real = previous != PAD
        swapped = real & (previous != END) & (torch.rand_like(previous, dtype=torch.float32) < share)
        # Under no_grad, autocast would cache copies of the weights that pass no gradient back.
        logits = self._model(encoded, previous).detach()[swapped.roll(-1, dims=-1)[real]].float()
        logits[:, [PAD, END]] = -torch.inf
        return previous.index_put((swapped,), torch.multinomial(logits.softmax(dim=-1), 1)[:, 0])


def _fingerprint(recipe: Recipe, seed: int, examples: Sequence[Example]) -> str:
    digest = hashlib.sha256(repr((recipe, seed)).encode())
    for example in examples:
        digest.update(example.pictures.tobytes() + repr((example.evidence, example.sentences)).encode())
    return digest.hexdigest()[:12]
