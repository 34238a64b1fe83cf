"""How much a sentence is worth a line in a story, if it is true."""

from pydantic import BaseModel
from torch import Tensor, nn

NAME = "interest"


class InterestConfig(BaseModel):
    dimensions: int


class Interest(nn.Module):
    def __init__(self, config: InterestConfig) -> None:
        super().__init__()
        self.config = config
        self.linear = nn.Linear(config.dimensions, 1)

    def forward(self, sentences: Tensor) -> Tensor:
        """From 0 for "Someone wears a hat" to 1 for "A child blows out the candles"."""
        rating: Tensor = self.linear(sentences)[..., 0]
        return rating.clamp(0, 1)
