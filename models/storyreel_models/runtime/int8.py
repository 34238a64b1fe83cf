"""Static int8 linear layers, written so that OpenVINO turns them into integer matrix products."""

import os
from collections.abc import Mapping

import torch
from torch import Tensor, nn

INPUT_LEVELS = 255
WEIGHT_LEVELS = 127
NARROW_WEIGHT_LEVELS = 63
"""x86 CPUs without VNNI add pairs of products in 16 bits, which full-range weights overflow."""


def kernels_are_capped() -> bool:
    """Whether the user keeps oneDNN from VNNI and bfloat16, which the CPU's own report does not show."""
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in {"SSE41", "AVX", "AVX2", "AVX512_CORE"}


def weight_levels_of_this_cpu() -> int:
    features = torch.cpu.get_capabilities()
    has_vnni = (features.get("avx512_vnni") or features.get("avx_vnni")) and not kernels_are_capped()
    return NARROW_WEIGHT_LEVELS if features["architecture"] == "x86_64" and not has_vnni else WEIGHT_LEVELS


class Int8Linear(nn.Module):
    """`linear`, with each input channel rounded to a byte within its own range.

    `ranges` is (2, inputs): the lowest and the highest value kept. A channel's step and offset are folded
    into the weights and the bias, so the few huge channels of a transformer cost the others no precision.
    Channels whose range is infinite stay in floating point.
    """

    def __init__(self, linear: nn.Linear, ranges: Tensor, weight_levels: int) -> None:
        super().__init__()
        rounded = ranges.isfinite().all(dim=0)
        self.floating = (~rounded).nonzero()[:, 0]
        self.floating_weight = linear.weight.detach()[:, self.floating]
        low, high = ranges.float().where(rounded, torch.tensor([[0.0], [1.0]]))
        step = (high - low) / INPUT_LEVELS
        weight = linear.weight.detach() * step * rounded
        self.gain, self.offset = 1 / step, -low / step
        self.weight_step = weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / weight_levels
        self.weight = (weight / self.weight_step).round().to(torch.int8)
        # From the rounded weights, so that their error scales with the input and not with its offset.
        bias = 0 if linear.bias is None else linear.bias.detach()
        self.bias = bias - (self.weight * self.weight_step) @ self.offset

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self._product(inputs * self.gain + self.offset)
        if not len(self.floating):
            return outputs
        return outputs + nn.functional.linear(inputs.index_select(-1, self.floating), self.floating_weight)

    def _product(self, scaled: Tensor) -> Tensor:
        return nn.functional.linear(_as_bytes(scaled), self.weight.float() * self.weight_step, self.bias)


class Int8Convolution(Int8Linear):
    """The same, as a 1 by 1 convolution. Without VNNI, OpenVINO does that in half the time of a product."""

    def __init__(self, linear: nn.Linear, ranges: Tensor, weight_levels: int) -> None:
        super().__init__(linear, ranges, weight_levels)
        self.weight, self.weight_step = self.weight[..., None, None], self.weight_step[..., None, None]

    def _product(self, scaled: Tensor) -> Tensor:
        outputs, inputs = self.weight.shape[:2]
        # One row of pixels, with the channels last in memory: neither permutation moves any data.
        row = _as_bytes(scaled.reshape(1, 1, -1, int(inputs)).permute(0, 3, 1, 2))
        product = nn.functional.conv2d(row, self.weight.float() * self.weight_step, self.bias)
        return product.permute(0, 2, 3, 1).reshape(*scaled.shape[:-1], int(outputs))


def _as_bytes(scaled: Tensor) -> Tensor:
    return torch.fake_quantize_per_tensor_affine(scaled, 1.0, 0, 0, INPUT_LEVELS)


def quantise(module: nn.Module, ranges: Mapping[str, Tensor], weight_levels: int) -> None:
    """Swaps the linear layers that `ranges` names for int8 ones, in place."""
    int8 = Int8Convolution if weight_levels == NARROW_WEIGHT_LEVELS else Int8Linear
    for name, layer in list(module.named_modules()):
        if name in ranges:
            module.set_submodule(name, int8(layer, ranges[name], weight_levels))
