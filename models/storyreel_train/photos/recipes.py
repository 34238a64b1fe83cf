"""The paper's models and the served one, as settings of one network."""

from dataclasses import dataclass, replace
from typing import Self

from storyreel_models.nets.two_channel import TwoChannelConfig
from storyreel_models.retrieval.story_evidence import EVIDENCE_STORIES
from storyreel_train.loop import Schedule


@dataclass(frozen=True, slots=True)
class Recipe:
    network: TwoChannelConfig
    learning_rate: float
    schedule: Schedule
    batch_stories: int = 64
    min_word_count: int = 4
    sampled_share: float = 0.0
    """Scheduled sampling: the share of the decoder's inputs that are its own guesses by the last epoch."""
    anneals: bool = False
    """The learning rate falls to 0 by the last epoch."""

    def changed(self, **network: object) -> Self:
        return replace(self, network=self.network.model_copy(update=network))

    def visual_only(self) -> Self:
        return self.changed(sees_pictures=True, evidence_stories=0, attention=False, copying=False)

    def small(self) -> Self:
        """A quarter as wide and quicker to learn: for a few thousand stories and one core."""
        sizes = {"embedding_size": 128, "hidden_size": self.network.hidden_size // 4}
        quick = replace(self, learning_rate=4e-3, schedule=Schedule(10, 10), batch_stories=32, anneals=True)
        return quick.changed(**sizes, dropout=0.2, tied_words=True)


_XE = Recipe(TwoChannelConfig(), 4e-4, Schedule(100, 5), sampled_share=0.25)
_GLAC = Recipe(
    TwoChannelConfig(cell="lstm", embedding_size=256, hidden_size=1024, glac=True), 1e-3, Schedule(100, 5)
)

PAPER = {
    "GLACNet": _GLAC.visual_only(),
    "GLAC-TG-top1": _GLAC,
    "XE-ss": _XE.visual_only(),
    "XE-TG-top1": _XE,
    "XE-TG-top3": _XE.changed(evidence_stories=3),
    "XE-TG-top1-attn": _XE.changed(attention=True),
    "XE-TG-top3-attn": _XE.changed(evidence_stories=3, attention=True),
    "XE-TG-only": _XE.changed(sees_pictures=False),
}
"""The rows of the paper's Table 1 that it trained with cross-entropy."""

SERVED = Recipe(
    TwoChannelConfig(
        embedding_size=192,
        hidden_size=192,
        dropout=0.3,
        evidence_stories=EVIDENCE_STORIES,
        attention=True,
        tied_words=True,
        copying=True,
    ),
    3e-3,
    Schedule(8, 8),
    batch_stories=16,
    min_word_count=1,
    anneals=True,
)


def twin_of(row: str) -> str:
    """The row of `PAPER` that differs from `row` only in having no textual evidence."""
    return next(name for name, recipe in PAPER.items() if recipe == PAPER[row].visual_only())
