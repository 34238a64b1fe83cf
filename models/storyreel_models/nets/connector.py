"""Lets the writer's language model read the backbone's features, so that it needs no vision tower."""

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn

NAME = "writer-connector"


class ConnectorConfig(BaseModel):
    regions: PositiveInt
    features: PositiveInt
    token_size: PositiveInt


class Connector(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, config: ConnectorConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(1 + config.regions, config.features))
        self.register_buffer("spread", torch.ones(1 + config.regions, config.features))
        self.weight = nn.Parameter(torch.zeros(2 * config.features, config.token_size))
        self.bias = nn.Parameter(torch.zeros(config.regions, config.token_size))

    def inputs(self, features: Tensor) -> Tensor:
        """Each region's features beside the whole picture's, standardised."""
        whole, regions = ((features - self.mean) / self.spread).tensor_split([1], dim=-2)
        return torch.cat([regions, whole.expand_as(regions)], dim=-1)

    def forward(self, features: Tensor) -> Tensor:
        """(..., 1 + regions, features) to a token for each region."""
        return self.inputs(features) @ self.weight + self.bias
