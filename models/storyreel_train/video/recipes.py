"""The two configurations of the one method."""

from dataclasses import dataclass, replace
from pathlib import Path

from storyreel_train.loop import Schedule

CLIP_MARGIN = 0.1
"""Alpha in eq. 2."""
STORY_MARGIN = 0.2
"""Beta in eq. 4."""
SENTENCE_WEIGHT = 0.5
"""Lambda in both."""
ADAM_BETAS = (0.8, 0.999)


@dataclass(frozen=True, slots=True)
class Learning:
    rate: float
    weight_decay: float
    batch_size: int
    schedule: Schedule

    def capped(self, epochs: int | None) -> "Learning":
        most = min(self.schedule.epochs, epochs or self.schedule.epochs)
        return replace(self, schedule=replace(self.schedule, epochs=most))


@dataclass(frozen=True, slots=True)
class Recipe:
    name: str
    resnet: str | None
    """The timm model that sees the frames. With none, the backbone sees them and reads the sentences."""
    word_vectors: Path | None
    """A word2vec file. With none, the paper's recipe learns its own."""
    hidden_size: int
    dropout: float
    encoders: Learning
    """A batch is of clips."""
    resbrnn: Learning
    """A batch is of stories."""
    narrator: Learning
    """A batch is of videos."""
    longest_clip_s: float

    @property
    def on_backbone(self) -> bool:
        """Such networks refine the backbone's space, and are the ones that the service loads."""
        return self.resnet is None

    def capped(self, epochs: int | None) -> "Recipe":
        encoders, resbrnn, narrator = (
            each.capped(epochs) for each in (self.encoders, self.resbrnn, self.narrator)
        )
        return replace(self, encoders=encoders, resbrnn=resbrnn, narrator=narrator)


BACKBONE = Recipe(
    name="backbone",
    resnet=None,
    word_vectors=None,
    hidden_size=64,
    dropout=0.3,
    encoders=Learning(1e-4, 10.0, 128, Schedule(epochs=20, patience=3)),
    resbrnn=Learning(5e-2, 0.0, 4, Schedule(epochs=30, patience=10)),
    narrator=Learning(1e-2, 0.0, 8, Schedule(epochs=10, patience=2)),
    longest_clip_s=240,
)

PAPER_NAME = "paper"


def paper(resnet: str, word_vectors: Path | None) -> Recipe:
    return Recipe(
        name=PAPER_NAME,
        resnet=resnet,
        word_vectors=word_vectors,
        hidden_size=300,
        dropout=0.3,
        encoders=Learning(1e-3, 0, 128, Schedule(epochs=100, patience=3)),
        resbrnn=Learning(1e-4, 0.0, 8, Schedule(epochs=100, patience=3)),
        narrator=Learning(1e-2, 0.0, 8, Schedule(epochs=100, patience=10)),
        longest_clip_s=40 * 10 / 30,
    )
