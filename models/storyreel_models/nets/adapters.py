"""Low-rank changes to the linear layers of the writer's language model (LoRA)."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

NAME = "writer-adapters"


class AdaptersConfig(BaseModel):
    base_model: str
    rank: int
    scale: float
    layers: dict[str, tuple[int, int]]
    """Outputs and inputs, by the layer's name."""


class Adapters(nn.Module):
    def __init__(self, config: AdaptersConfig) -> None:
        super().__init__()
        self.config = config
        shapes = config.layers.values()
        self.up = nn.ParameterList(torch.zeros(outputs, config.rank) for outputs, _ in shapes)
        self.down = nn.ParameterList(torch.zeros(config.rank, inputs) for _, inputs in shapes)

    def changes(self) -> dict[str, Tensor]:
        """What to add to each layer's weights, after which the adapters cost nothing to run."""
        return {
            name: self.config.scale * up @ down
            for name, up, down in zip(self.config.layers, self.up, self.down, strict=True)
        }
