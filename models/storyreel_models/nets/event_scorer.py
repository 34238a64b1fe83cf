"""Turns the votes for an event type into the chance that it is the right one."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

NAME = "event-scorer"


class EventScorerConfig(BaseModel):
    threshold: float
    """Below this chance, the answer is `other`."""


class EventScorer(nn.Module):
    """An event is named if it shows throughout, or if one moment is telling: the odds of the two add up.

    The same weights serve all event types, so that a user's new one needs no training.
    """

    def __init__(self, config: EventScorerConfig) -> None:
        super().__init__()
        self.config = config
        self.throughout, self.telling = nn.Linear(2, 1), nn.Linear(2, 1)
        for part in (self.throughout, self.telling):
            part.weight.data, part.bias.data = torch.tensor([[3.0, 0.0]]), torch.tensor([3.0])

    def forward(self, summaries: Tensor) -> Tensor:
        """(..., 3), as `Ballot.summaries` gives them, to logits."""
        throughout, telling = self.throughout(summaries[..., [0, 2]]), self.telling(summaries[..., [1, 2]])
        return torch.logaddexp(throughout, telling)[..., 0]
