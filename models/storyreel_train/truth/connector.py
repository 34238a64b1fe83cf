"""Starts the connector as an imitation of the writer's own vision tower, which only the trainer runs."""

from io import BytesIO

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from storyreel_models.media.picture import Picture
from storyreel_models.nets.connector import Connector, ConnectorConfig
from storyreel_models.runtime.hub import WRITER, load_pretrained
from storyreel_models.runtime.towers import normalised, regions

_SIDE_PX = 512
_RIDGE = 1000.0
_GAIN = 1.4
"""A regression shrinks toward the mean, and the language model reads a fainter picture less well."""


class WriterTower(nn.Module):
    """A picture to the 64 tokens that the writer's language model was trained to read."""

    def __init__(self) -> None:
        super().__init__()
        writer = load_pretrained("SmolVLMForConditionalGeneration", WRITER, torch.float32).model
        self.model, self.connector = writer.vision_model, writer.connector

    def forward(self, pixels: Tensor) -> Tensor:
        tokens: Tensor = self.connector(self.model(normalised(pixels, self)).last_hidden_state)
        return tokens


def writer_pixels(picture: Picture) -> NDArray[np.uint8]:
    with Image.open(BytesIO(picture.jpeg)) as image:
        return np.array(image.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.LANCZOS))


@torch.no_grad()
def imitating(features: Tensor, tokens: Tensor) -> Connector:
    """By ridge regression, from the backbone's `features` and the tower's `tokens` for the same pictures."""
    targets = regions(tokens)
    config = ConnectorConfig(
        regions=targets.shape[1], features=features.shape[2], token_size=targets.shape[2]
    )
    connector = Connector(config)
    connector.mean, connector.spread = features.mean(dim=0), features.std(dim=0).clamp(min=1e-3)
    connector.bias.copy_(targets.mean(dim=0))
    inputs, wanted = connector.inputs(features).flatten(0, 1), (targets - connector.bias).flatten(0, 1)
    # The whole picture's features come again with every region, and would be overfitted that much sooner.
    ridge = _RIDGE * torch.tensor([1.0, config.regions]).repeat_interleave(config.features)
    connector.weight.copy_(_GAIN * torch.linalg.solve(inputs.T @ inputs + ridge.diag(), inputs.T @ wanted))
    return connector
