"""What the writer's adapters are trained on, and so what they must be asked."""

from collections.abc import Iterable

from torch import Tensor

from storyreel_models.retrieval.corpus import Place
from storyreel_models.writers.template import Prompt

HINTS = 3
MAIN_FACT = ":"
PLAIN_FACT = "."
"""The cue for the one surest thing that is still specific to the picture."""
OTHER_FACT = ";"
"""The cue for what to say when the main fact has been said already."""
OPENING = "!"
"""The cue for a sentence that sets the scene: "In a kitchen, a cook prepares food." """
FACTS = MAIN_FACT, PLAIN_FACT, OTHER_FACT
TOLD_AT = {Place.OPEN: "<", Place.MIDDLE: "=", Place.CLOSE: ">"}
_MAX_HINT_CHARACTERS = 160


def describing(picture: Tensor, hints: Iterable[str]) -> Prompt:
    return Prompt(f"Perhaps: {' '.join(hint[:_MAX_HINT_CHARACTERS] for hint in hints)}", picture)


def retelling(seen: str) -> Prompt:
    return Prompt(f" Retell as our memory: {seen}")
