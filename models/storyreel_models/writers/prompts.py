"""What the writer's adapters are trained on, and so what they must be asked."""

from collections.abc import Iterable

from storyreel_models.retrieval.corpus import Place
from storyreel_models.vectors import Vectors
from storyreel_models.writers.language_model import Prompt

HINTS = 3
MAIN_FACT = ":"
OTHER_FACT = ";"
"""The cue for what to say when the main fact has been said already."""
TOLD_AT = {Place.OPEN: "<", Place.MIDDLE: "=", Place.CLOSE: ">"}
_MAX_HINT_CHARACTERS = 160


def describing(picture: Vectors, hints: Iterable[str]) -> Prompt:
    return Prompt(
        f"Perhaps: {' '.join(hint[:_MAX_HINT_CHARACTERS] for hint in hints)}\nDescribe it.", picture
    )


def retelling(seen: str) -> Prompt:
    return Prompt(f" Retell as our memory: {seen}")
