"""SigLIP 2, frozen: pictures and sentences as unit vectors in one space."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from storyreel_models.runtime.engines import load_engine
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.runtime.towers import DIMENSIONS, PICTURES, SENTENCE_TOKENS, SENTENCES
from storyreel_models.story import Progress, ignore_progress
from storyreel_models.vectors import Vectors, unit

__all__ = ["DIMENSIONS", "PictureEmbedder", "SentenceEmbedder", "SentenceTokenizer", "whole"]

Pixels = Sequence[NDArray[np.uint8]]
"""Pictures of (224, 224, RGB)."""


class PictureEmbedder:
    name = BACKBONE.name

    def __init__(self) -> None:
        self._engine = load_engine(PICTURES)

    def __call__(self, pixels: Pixels, progress: Progress = ignore_progress) -> Vectors:
        """(pictures, 768)"""
        return whole(self.features(pixels, progress))

    def features(self, pixels: Pixels, progress: Progress = ignore_progress) -> Vectors:
        """(pictures, 1 + regions, 768): all that the writer sees of each picture."""
        return self._engine(pixels, progress)


def whole(features: Vectors) -> Vectors:
    """Each picture's one vector, from its features."""
    return unit(features[..., 0, :])


class SentenceEmbedder:
    name = BACKBONE.name

    def __init__(self) -> None:
        self._tokens = SentenceTokenizer()
        self._engine = load_engine(SENTENCES)

    def __call__(self, sentences: Sequence[str], progress: Progress = ignore_progress) -> Vectors:
        return unit(self._engine(self._tokens(sentences), progress))


class SentenceTokenizer:
    """Lower case and exactly 64 tokens, as the tower was trained: with less padding it is near useless."""

    def __init__(self) -> None:
        self._pieces = _load_pieces()
        self._embeddings = BACKBONE.tensor("text_model.embeddings.token_embedding.weight").numpy()

    def __call__(self, sentences: Sequence[str]) -> list[Vectors]:
        """(64, 768) for each."""
        return [self._embeddings[self._ids(sentence)] for sentence in sentences]

    def _ids(self, sentence: str) -> list[int]:
        ids = [*self._pieces.encode(sentence.lower())[: SENTENCE_TOKENS - 1], self._pieces.eos_id()]
        return ids + [self._pieces.pad_id()] * (SENTENCE_TOKENS - len(ids))


@cache
def _load_pieces() -> SentencePieceProcessor:
    """The same tokens as from `tokenizer.json`, in a tenth of its memory. The writer and search share it."""
    return SentencePieceProcessor(str(BACKBONE.folder() / "tokenizer.model"))
