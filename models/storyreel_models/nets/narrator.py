"""The Narrator's policy: which frames are worth a sentence, and how long a clip to take there."""

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveFloat, PositiveInt
from torch import Tensor, nn

from storyreel_models.vectors import Vectors

Mask = NDArray[np.bool_]


class NarratorConfig(BaseModel, frozen=True):
    input_size: PositiveInt
    gate: float
    """Tau: a frame is a candidate while its cosine to the last one picked is below this."""
    threshold: float
    """Epsilon: outside training, a candidate is picked when its importance is above this."""
    longest_s: PositiveFloat
    """Kappa, in seconds."""
    framed: bool
    """Whether it decides inside stretches that cover the video, or freely as in the paper."""
    fixed_length: bool = False
    raw_features: bool = False
    """Whether it reads the frames' vectors as they came, without the clip encoder."""


class Narrator(nn.Module):
    def __init__(self, config: NarratorConfig) -> None:
        super().__init__()
        self.config = config
        self.indicator = nn.Linear(config.input_size, 1, bias=False)
        self.length = nn.Linear(config.input_size, 1)
        for weights in self.parameters():
            nn.init.zeros_(weights)
        # The paper starts sparse to keep stories short. Inside a frame their length is already held.
        # From -0.4, a few steps down would leave no importance and no gradient, so there it is fixed.
        self.offset = nn.Parameter(torch.tensor(0.0 if config.framed else -0.4), requires_grad=config.framed)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """(frames, input_size) to each frame's importance (eq. 6), and its clip's length in seconds."""
        importance = (torch.sigmoid(self.indicator(frames)[:, 0]) + self.offset).clamp(0, 1)
        share = torch.sigmoid(self.length(frames)[:, 0])
        if self.config.fixed_length:
            share = torch.full_like(share, 0.5)
        return importance, self.config.longest_s * share


def candidates(frames: Vectors, wanted: Mask, gate: float) -> Mask:
    """The frames that pass the gate (eq. 5), when each one that passes is picked if it is `wanted`."""
    passed = np.zeros(len(frames), dtype=np.bool_)
    picked: Vectors | None = None
    for row, frame in enumerate(frames):
        passed[row] = picked is None or frame @ picked < gate
        if passed[row] and wanted[row]:
            picked = frame
    return passed
