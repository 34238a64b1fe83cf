"""Finds the ranges within which each linear layer of a tower rounds its inputs to bytes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save
from torch import Tensor, nn

from storyreel_models.backbone import SentenceTokenizer
from storyreel_models.media.picture import Picture
from storyreel_models.runtime.int8 import WEIGHT_LEVELS, Int8Linear
from storyreel_models.runtime.towers import BACKBONE_PICTURES, BACKBONE_SENTENCES, WRITER_PICTURES, TowerSpec
from storyreel_models.writers.drafting import writer_pixels

PICTURES = 50
_WRITER_PICTURES = 24
_SENTENCES = 200
_BALANCES = (0.5, 0.7, 0.85, 1.0)
"""How much of the difference between channels moves into the weights (SmoothQuant's alpha)."""
_HEADROOM = 1.1
_MAX_RELATIVE_ERROR = 0.032
_TOKENS_KEPT = 16


def calibrate_towers(pictures: Sequence[Picture], sentences: Sequence[str]) -> None:
    inputs: dict[TowerSpec, Sequence[NDArray[Any]]] = {
        BACKBONE_PICTURES: [picture.pixels for picture in pictures],
        BACKBONE_SENTENCES: SentenceTokenizer()(sentences[:_SENTENCES]),
        WRITER_PICTURES: [writer_pixels(picture) for picture in pictures[:_WRITER_PICTURES]],
    }
    for spec, examples in inputs.items():
        spec.ranges_path.write_bytes(save(calibrate(spec.build(), examples)))


@torch.inference_mode()
def calibrate(tower: nn.Module, inputs: Sequence[NDArray[Any]]) -> dict[str, Tensor]:
    """(2, channels) ranges by layer name. A layer whose relative error is too large stays in float."""
    layers = {
        name: layer
        for name, layer in tower.named_modules()
        if isinstance(layer, nn.Linear) and ".layers." in name
    }
    extremes: dict[str, list[Tensor]] = defaultdict(list)
    samples: dict[str, list[Tensor]] = defaultdict(list)
    generator = torch.Generator().manual_seed(0)

    def watch(name: str, layer: nn.Module, arguments: tuple[Tensor]) -> None:
        tokens = arguments[0][0]
        extremes[name] += tokens.aminmax(dim=0)
        samples[name].append(tokens[torch.randperm(len(tokens), generator=generator)[:_TOKENS_KEPT]])

    hooks = [layer.register_forward_pre_hook(partial(watch, name)) for name, layer in layers.items()]
    for item in inputs:
        tower(torch.from_numpy(np.stack([item])))
    for hook in hooks:
        hook.remove()

    found = {
        name: _best_ranges(layer, torch.stack(extremes[name]), torch.cat(samples[name]))
        for name, layer in layers.items()
    }
    return {name: ranges for name, (error, ranges) in found.items() if error <= _MAX_RELATIVE_ERROR}


def _best_ranges(layer: nn.Linear, extremes: Tensor, samples: Tensor) -> tuple[float, Tensor]:
    low, high = extremes.aminmax(dim=0)
    centre, reach = (low + high) / 2, ((high - low) / 2).clamp(min=1e-2)
    exact = layer(samples)
    # A token's own size is the yardstick, or a few huge tokens would hide the error in all the others.
    size = (exact - exact.median(dim=0).values).norm(dim=1).clamp(min=1e-6)

    def attempt(balance: float) -> tuple[float, Tensor]:
        shape = reach**balance / layer.weight.abs().amax(dim=0).clamp(min=1e-6) ** (1 - balance)
        half = shape * (reach / shape).max() * _HEADROOM
        ranges = torch.stack([centre - half, centre + half]).half()
        error = (Int8Linear(layer, ranges, WEIGHT_LEVELS)(samples) - exact).norm(dim=1) / size
        return float(error.nan_to_num(nan=1.0).mean()), ranges

    return min(map(attempt, _BALANCES), key=lambda found: found[0])
