"""SigLIP 2, frozen: pictures and sentences as unit vectors in one space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from storyreel_models.runtime.engines import load_engine
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.runtime.towers import BACKBONE_PICTURES, BACKBONE_SENTENCES, SENTENCE_TOKENS
from storyreel_models.story import Progress, ignore_progress
from storyreel_models.vectors import Vectors, unit

DIMENSIONS = 768


class PictureEmbedder:
    name = BACKBONE.name

    def __init__(self) -> None:
        self._engine = load_engine(BACKBONE_PICTURES)

    def __call__(self, pixels: Sequence[NDArray[np.uint8]], progress: Progress = ignore_progress) -> Vectors:
        """Pictures of (224, 224, RGB) to (pictures, 768)."""
        return unit(self._engine(pixels, progress))


class SentenceEmbedder:
    name = BACKBONE.name

    def __init__(self) -> None:
        self._tokens = SentenceTokenizer()
        self._engine = load_engine(BACKBONE_SENTENCES)

    def __call__(self, sentences: Sequence[str], progress: Progress = ignore_progress) -> Vectors:
        return unit(self._engine(self._tokens(sentences), progress))


class SentenceTokenizer:
    """Lower case and exactly 64 tokens, as the tower was trained: with less padding it is near useless."""

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(BACKBONE.folder() / "tokenizer.json"))
        self._tokenizer.enable_truncation(SENTENCE_TOKENS)
        self._tokenizer.enable_padding(length=SENTENCE_TOKENS, pad_token="<pad>")

    def __call__(self, sentences: Sequence[str]) -> list[NDArray[Any]]:
        encodings = self._tokenizer.encode_batch([sentence.lower() for sentence in sentences])
        return [np.array(encoding.ids, dtype=np.int64) for encoding in encodings]
