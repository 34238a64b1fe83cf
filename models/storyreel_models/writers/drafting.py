"""Drafts sentences from a picture and its evidence, and keeps those that can be said."""

import re
from collections.abc import Sequence
from io import BytesIO

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from storyreel_models.bundle import Bundle
from storyreel_models.errors import BundleError
from storyreel_models.media.picture import Picture
from storyreel_models.nets.adapters import NAME, Adapters, AdaptersConfig
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.retrieval.retriever import Evidence
from storyreel_models.runtime.hub import WRITER
from storyreel_models.runtime.towers import WRITER_SIDE_PX
from storyreel_models.story import Progress
from storyreel_models.vectors import Vectors
from storyreel_models.words import is_name, lemmas, stutters
from storyreel_models.writers import prompts
from storyreel_models.writers.language_model import Attempt, Draft, LanguageModel

_ATTEMPTS = (
    Attempt(prompts.MAIN_FACT),
    Attempt(prompts.OTHER_FACT),
    Attempt(prompts.MAIN_FACT, sampled=True),
    Attempt(prompts.MAIN_FACT, sampled=True),
)
_WHOLE_SENTENCE = re.compile(r"[A-Z][a-z'-]*,?(?: [A-Za-z'-]+,?){3,}\.")
_GUESSES = lemmas(
    "man woman boy girl lady guy he she him his her mother father mom dad son daughter brother sister parent "
    "grandmother grandfather husband wife family friend owner grandma grandpa aunt uncle male female "
    "gentleman couple"
)


def load_language_model(bundle: Bundle) -> LanguageModel:
    adapters = load_network(bundle.folder, NAME, AdaptersConfig, Adapters)
    if adapters.config.base_model != WRITER.name:
        raise BundleError(
            f"The writer's adapters in {bundle.folder} are for {adapters.config.base_model}, "
            f"not {WRITER.name}. Train them again with `storyreel-train fit-writer`."
        )
    model = LanguageModel()
    with torch.no_grad():
        model.add_to_weights(adapters.changes())
    return model


def writer_pixels(picture: Picture) -> NDArray[np.uint8]:
    with Image.open(BytesIO(picture.jpeg)) as image:
        return np.array(image.resize((WRITER_SIDE_PX, WRITER_SIDE_PX), Image.Resampling.LANCZOS))


def hints(evidence: Evidence) -> tuple[str, ...]:
    seen = dict.fromkeys(match.scene.seen for match in (evidence.chosen, *evidence.candidates))
    return tuple(seen)[: prompts.HINTS]


def describe(
    model: LanguageModel, pictures: Vectors, evidence: Sequence[Sequence[str]], progress: Progress
) -> list[list[Draft]]:
    """Different drafts for each picture, which is given as the writer's tokens. There may be none."""
    asked = [prompts.describing(*pair) for pair in zip(pictures, evidence, strict=True)]
    return [
        list({draft.text: draft for draft in drafts if can_be_seen(draft.text, hinted)}.values())
        for drafts, hinted in zip(
            model.draft(asked, [_ATTEMPTS] * len(asked), progress), evidence, strict=True
        )
    ]


def can_be_seen(text: str, evidence: Sequence[str]) -> bool:
    """A whole sentence with no figure or quotation, and no name, gender or relationship of its own."""
    if not _WHOLE_SENTENCE.fullmatch(text) or stutters(text):
        return False
    names = lemmas(
        " ".join(word for n, word in enumerate(text.split()) if (word[0].isupper() if n else is_name(word)))
    )
    return (names | (lemmas(text) & _GUESSES)) <= lemmas(" ".join(evidence))
