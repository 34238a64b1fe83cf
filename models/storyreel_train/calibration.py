"""Finds the ranges within which each linear layer of a model rounds its inputs to bytes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors.torch import save
from torch import Tensor, nn

from storyreel_models.backbone import SentenceTokenizer
from storyreel_models.bundle import Bundle
from storyreel_models.media.picture import Picture
from storyreel_models.retrieval.corpus import Scene
from storyreel_models.runtime import decoder, towers
from storyreel_models.runtime.conversion import ranges_path
from storyreel_models.runtime.engines import TorchEngine
from storyreel_models.runtime.int8 import WEIGHT_LEVELS, Int8Linear
from storyreel_models.story import ignore_progress
from storyreel_models.vectors import Vectors
from storyreel_models.writers import prompts
from storyreel_models.writers.drafting import load_adapters, load_connector
from storyreel_models.writers.language_model import Attempt, LanguageModel

PICTURES = 50
_SENTENCES = 200
_PROMPTS = 24
_BALANCES = (0.5, 0.7, 0.85, 1.0)
"""How much of the difference between channels moves into the weights (SmoothQuant's alpha)."""
_FLOATING_CHANNELS = (0, 16, 64)
"""How many of the widest channels stay in floating point: the fewest that will do."""
_HEADROOM = 1.1
_MAX_RELATIVE_ERROR = 0.032
_TOKENS_KEPT = 16


def calibrate_pictures(pictures: Sequence[Picture]) -> None:
    _calibrate_tower(towers.PICTURES, [picture.pixels for picture in pictures])


def calibrate_sentences(scenes: Sequence[Scene]) -> None:
    _calibrate_tower(towers.SENTENCES, SentenceTokenizer()([scene.seen for scene in scenes[:_SENTENCES]]))


def _calibrate_tower(spec: towers.TowerSpec, inputs: Sequence[NDArray[Any]]) -> None:
    tower = spec.build()
    run = partial(TorchEngine(tower, torch.device("cpu"), torch.float32), inputs)
    ranges_path(spec.name).write_bytes(save(calibrate(tower, run)))


def calibrate_decoder(bundle: Bundle, features: Vectors, scenes: Sequence[Scene]) -> None:
    """On its own drafts, with every cue."""
    module = decoder.Decoder(torch.float32, load_adapters(bundle).changes())
    connector = load_connector(bundle)
    seen = [scene.seen for scene in scenes]
    asked = [
        prompts.describing(connector(torch.from_numpy(picture)), seen[prompts.HINTS * n :][: prompts.HINTS])
        for n, picture in enumerate(features[:_PROMPTS])
    ]
    attempts = [[Attempt(cue) for cue in (*prompts.FACTS, prompts.OPENING)]] * len(asked)
    asked += [prompts.retelling(text) for text in seen[:_PROMPTS]]
    attempts += [[Attempt(cue) for cue in prompts.TOLD_AT.values()]] * (len(asked) - len(attempts))
    run = partial(LanguageModel(decoder.TorchReader(module)).draft, asked, attempts, ignore_progress)
    ranges_path(decoder.NAME).write_bytes(save(calibrate(module, run)))


@torch.inference_mode()
def calibrate(model: nn.Module, run: Callable[[], object]) -> dict[str, Tensor]:
    """(2, channels) ranges by layer name. A layer whose relative error is too large stays in float."""
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and (".layers." in name or name == "lm_head")
    }
    # The last layer's error goes straight into the output, and would double it.
    del layers[[name for name in layers if ".layers." in name][-1]]
    extremes: dict[str, list[Tensor]] = defaultdict(list)
    samples: dict[str, list[Tensor]] = defaultdict(list)
    generator = torch.Generator().manual_seed(0)

    def watch(name: str, layer: nn.Module, arguments: tuple[Tensor]) -> None:
        tokens = arguments[0].flatten(0, -2)
        extremes[name] += tokens.aminmax(dim=0)
        samples[name].append(
            tokens[torch.randperm(len(tokens), generator=generator)[: _TOKENS_KEPT * len(arguments[0])]]
        )

    hooks = [layer.register_forward_pre_hook(partial(watch, name)) for name, layer in layers.items()]
    run()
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

    strength = layer.weight.abs().amax(dim=0).clamp(min=1e-6)
    widest = (reach * strength).argsort(descending=True)

    def attempt(floating: int, balance: float) -> tuple[float, Tensor]:
        shape = reach**balance / strength ** (1 - balance)
        half = shape * (reach / shape)[widest[floating:]].max() * _HEADROOM
        half[widest[:floating]] = torch.inf
        ranges = torch.stack([centre - half, centre + half]).half()
        error = (Int8Linear(layer, ranges, WEIGHT_LEVELS)(samples) - exact).norm(dim=1) / size
        return float(error.nan_to_num(nan=1.0).mean()), ranges

    for floating in _FLOATING_CHANNELS:
        best = min((attempt(floating, balance) for balance in _BALANCES), key=lambda found: found[0])
        if best[0] <= _MAX_RELATIVE_ERROR:
            break
    return best
