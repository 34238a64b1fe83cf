"""The training loop of every stage: seeded, resumable after a kill, and stopped by its validation score."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

_MAX_GRADIENT_NORM = 2.0


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int
    patience: int
    """Training stops after this many epochs without a better validation score."""


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    network: nn.Module
    """Build it after `torch.manual_seed`, so that its first weights follow from the seed too."""
    optimiser: torch.optim.Optimizer
    losses: Callable[[np.random.Generator], Iterable[Tensor]]
    """One epoch: yields a loss a batch, and a step is taken before it is asked for the next."""
    validate: Callable[[], float]
    """Higher is better. It is called in evaluation mode, without gradients."""


@dataclass(slots=True)
class Curves:
    losses: list[float] = field(default_factory=list)
    """The mean of each epoch."""
    scores: list[float] = field(default_factory=list)
    """On validation data: before training, and after each epoch."""

    @property
    def best_epoch(self) -> int:
        """Counted from 1. The untrained network is never chosen, though its score is there to compare."""
        return 1 + int(np.argmax(self.scores[1:]))

    def is_finished(self, schedule: Schedule) -> bool:
        done = len(self.losses)
        return done > 0 and (done >= schedule.epochs or done - self.best_epoch >= schedule.patience)


def train(stage: Stage, schedule: Schedule, seed: int, state_path: Path) -> Curves:
    """Leaves the network in evaluation mode, with the weights of its best epoch.

    `state_path` is written after every epoch, and a run that finds it goes on to the very result of an
    unbroken one. So its name must change with the data, the settings and the seed.
    """
    network = stage.network
    if state_path.exists():
        state = torch.load(state_path, map_location="cpu", weights_only=True)
        curves, best = Curves(**state["curves"]), state["best"]
        network.load_state_dict(state["network"])
        stage.optimiser.load_state_dict(state["optimiser"])
    else:
        curves, best = Curves(scores=[_validate(stage)]), {}

    with Progress(console=Console(stderr=True), disable=curves.is_finished(schedule)) as progress:
        task = progress.add_task(stage.name, total=schedule.epochs)
        while not curves.is_finished(schedule):
            curves.losses.append(_epoch(stage, np.random.default_rng([seed, len(curves.losses)])))
            curves.scores.append(_validate(stage))
            if curves.best_epoch == len(curves.losses):
                best = deepcopy(network.state_dict())
            weights = {"network": network.state_dict(), "optimiser": stage.optimiser.state_dict()}
            _save({"curves": asdict(curves), "best": best, **weights}, state_path)
            scores = f"{curves.scores[0]:.3f} to {curves.scores[curves.best_epoch]:.3f}"
            progress.update(task, completed=len(curves.losses), description=f"{stage.name}: {scores}")
        progress.update(task, total=len(curves.losses))
    network.load_state_dict(best)
    network.eval()
    return curves


def plot_curves(stages: Mapping[str, Curves], path: Path) -> None:
    """A column a stage: its loss above, and its validation score below with the kept epoch marked."""
    figure = Figure(figsize=(4 * len(stages), 6), layout="constrained")
    columns = figure.subplots(2, len(stages), sharex="col", squeeze=False).T
    for (above, below), (name, curves) in zip(columns, stages.items(), strict=True):
        above.plot(range(1, len(curves.losses) + 1), curves.losses, marker=".")
        above.set(title=name, ylabel="training loss")
        below.plot(curves.scores, marker=".")
        below.axvline(curves.best_epoch, color="grey", linestyle=":")
        below.set(xlabel="epoch", ylabel="validation score")
    figure.savefig(path)


def _epoch(stage: Stage, generator: np.random.Generator) -> float:
    # Seeded afresh, so that resuming needs no generator's state.
    torch.manual_seed(int(generator.integers(2**63)))
    stage.network.train()
    losses = []
    for loss in stage.losses(generator):
        stage.optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(stage.network.parameters(), _MAX_GRADIENT_NORM)
        stage.optimiser.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def _validate(stage: Stage) -> float:
    stage.network.eval()
    with torch.no_grad():
        return float(stage.validate())


def _save(state: dict[str, Any], path: Path) -> None:
    """A kill while writing leaves the epoch before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    torch.save(state, partial)
    partial.replace(path)
