"""How likely a sentence is to be true of a picture, and to be specific to it."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

NAME = "truth-check"


class TruthConfig(BaseModel):
    clues: int
    hidden: int
    dimensions: int


class TruthNet(nn.Module):
    """A small network over the clues, plus a linear term for how risky the sentence's wording is."""

    typical_picture: Tensor
    typical_sentence: Tensor
    clue_mean: Tensor
    clue_spread: Tensor

    def __init__(self, config: TruthConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("typical_picture", torch.zeros(config.dimensions))
        self.register_buffer("typical_sentence", torch.zeros(config.dimensions))
        self.register_buffer("clue_mean", torch.zeros(config.clues))
        self.register_buffer("clue_spread", torch.ones(config.clues))
        self.direct = nn.Linear(config.clues, 2)
        self.bent = nn.Sequential(
            nn.Linear(config.clues, config.hidden), nn.Tanh(), nn.Linear(config.hidden, 2)
        )
        self.wording = nn.Parameter(torch.zeros(config.dimensions, 2))

    def forward(self, clues: Tensor, sentences: Tensor) -> Tensor:
        """(..., clues) and (..., dimensions) to the logits of being true, and of being specific if true."""
        clues = (clues - self.clue_mean) / self.clue_spread
        logits: Tensor = (
            self.direct(clues) + self.bent(clues) + (sentences - self.typical_sentence) @ self.wording
        )
        return logits
