"""Turns the votes for an event type into the chance that it is the right one."""

from pydantic import BaseModel
from torch import Tensor, nn

NAME = "event-scorer"


class EventScorerConfig(BaseModel):
    summaries: int
    threshold: float
    """Below this chance, the answer is `other`."""


class EventScorer(nn.Module):
    """One logistic regression for all event types, so that a user's new one needs no training."""

    def __init__(self, config: EventScorerConfig) -> None:
        super().__init__()
        self.config = config
        self.linear = nn.Linear(config.summaries, 1)

    def forward(self, summaries: Tensor) -> Tensor:
        """(..., summaries) to logits."""
        logits: Tensor = self.linear(summaries)[..., 0]
        return logits
