"""The two configurations of the one method."""

from dataclasses import dataclass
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


BACKBONE = Recipe(
    name="backbone",
    resnet=None,
    word_vectors=None,
    hidden_size=64,
    dropout=0.3,
    encoders=Learning(1e-4, 10.0, 128, Schedule(epochs=20, patience=3)),
    resbrnn=Learning(2e-2, 0.0, 8, Schedule(epochs=30, patience=4)),
    narrator=Learning(3e-2, 0.0, 4, Schedule(epochs=6, patience=3)),
    longest_clip_s=240,
)

PAPER = Recipe(
    name="paper",
    resnet="timm/resnet101.a1_in1k",
    word_vectors=None,
    hidden_size=300,
    dropout=0.3,
    encoders=Learning(1e-3, 0.0, 128, Schedule(epochs=40, patience=3)),
    resbrnn=Learning(1e-4, 0.0, 8, Schedule(epochs=20, patience=2)),
    narrator=Learning(3e-2, 0.0, 4, Schedule(epochs=6, patience=3)),
    longest_clip_s=40 * 10 / 30,
)

RECIPES = {recipe.name: recipe for recipe in (BACKBONE, PAPER)}
