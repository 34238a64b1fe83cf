"""One recipe, on one set of data, from one seed."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from storyreel_train.loop import Curves, Stage, plot_curves, train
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
        upstream: Sequence[nn.Module] = (),
    ) -> None:
        """Resumes an earlier run only if its data, settings, first weights and `upstream` were the same."""
        settings = name, learning, self.recipe.dropout, self.recipe.longest_clip_s, self.material.digest
        digest = hashlib.sha256(repr(settings).encode())
        for module in (network, *upstream):
            for tensor in module.state_dict().values():
                digest.update(tensor.cpu().numpy().tobytes())
        trained = [weights for weights in network.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(trained, learning.rate, ADAM_BETAS, weight_decay=learning.weight_decay)
        stage = Stage(f"{name} ({self.recipe.name}, seed {self.seed})", network, optimiser, losses, validate)
        path = (
            self.work_folder / "states" / f"{self.recipe.name}-seed{self.seed}-{digest.hexdigest()[:12]}.pt"
        )
        self.curves[name] = train(stage, learning.schedule, self.seed, path)

    def plot(self) -> None:
        plot_curves(self.curves, self.curves_path)


def batches(items: Sequence[Item], size: int, generator: np.random.Generator) -> Iterator[list[Item]]:
    """Shuffled, and of nearly equal sizes: a last batch of one would have no negatives."""
    for rows in np.array_split(generator.permutation(len(items)), -(-len(items) // size)):
        yield [items[row] for row in rows]
