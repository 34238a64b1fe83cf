"""One recipe, on one set of data, from one seed."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from storyreel_train.loop import Curves, Stage, plot_curves, train
from storyreel_train.video.footage import Footage
from storyreel_train.video.material import Material
from storyreel_train.video.recipes import ADAM_BETAS, Learning, Recipe

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Run:
    recipe: Recipe
    material: Material
    seed: int
    work_folder: Path
    curves: dict[str, Curves] = field(default_factory=dict)

    @property
    def curves_path(self) -> Path:
        return self.work_folder / f"{self.recipe.name}-seed{self.seed}-curves.png"

    def train(
        self,
        name: str,
        network: nn.Module,
        learning: Learning,
        losses: Callable[[np.random.Generator], Iterable[Tensor]],
        validate: Callable[[], float],
        given: Iterable[bytes],
    ) -> None:
        """Resumes an earlier run only if its settings, first weights and all it is `given` were the same."""
        digest = hashlib.sha256(repr((name, learning, self.recipe.dropout)).encode())
        for part in chain(weights_bytes(network), given):
            digest.update(part)
        trained = [weights for weights in network.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(trained, learning.rate, ADAM_BETAS, weight_decay=learning.weight_decay)
        stage = Stage(f"{name} ({self.recipe.name}, seed {self.seed})", network, optimiser, losses, validate)
        path = (
            self.work_folder / "states" / f"{self.recipe.name}-seed{self.seed}-{digest.hexdigest()[:12]}.pt"
        )
        self.curves[name] = train(stage, learning.schedule, self.seed, path)

    def plot(self) -> None:
        plot_curves(self.curves, self.curves_path)


def weights_bytes(network: nn.Module) -> Iterator[bytes]:
    return (tensor.cpu().numpy().tobytes() for tensor in network.state_dict().values())


def footage_bytes(*splits: Iterable[Footage]) -> Iterator[bytes]:
    for split in splits:
        yield b"split"
        for footage in split:
            yield repr(footage.stories).encode() + footage.timeline.vectors.tobytes()


def batches(items: Sequence[Item], size: int, generator: np.random.Generator) -> Iterator[list[Item]]:
    """Shuffled, and of nearly equal sizes: a last batch of one would have no negatives."""
    for rows in np.array_split(generator.permutation(len(items)), -(-len(items) // size)):
        yield [items[row] for row in rows]
