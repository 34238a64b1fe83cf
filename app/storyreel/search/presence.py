"""Whether a frame shows what was asked for at all. docs/search.md says how the constants were chosen.

A cosine alone cannot tell: a dog's picture is no nearer to `dog` than some picture is to any rare word.
So the corpus is asked too. The sentences that fit a dog's picture have the word `dog` in them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyreel.search.space import SentenceSpace, odds
from storyreel.search.wording import Wording
from storyreel_models.vectors import Vectors
from storyreel_models.words import lemmas

# In the units of a cosine.
_BACKING = 0.016
_FAMILIARITY = 0.1
"""The better the corpus knows a query, the more backing a true frame should have."""
_STRANGE_WORDS = 0.025
"""Gibberish lies near the middle of the space, and so fits every frame a little."""
_LOWEST_BAR, _BAR_A_DOUBLING = 0.045, 0.004
"""What a frame must reach. The more frames there are, the nearer one comes by chance."""
_BELOW_THE_BEST = 0.05
"""Far weaker frames than the best one are mostly look-alikes."""

_FEW_FRAMES = 16
_FAINT_CHANCE = 0.003
_ALIKE = 0.5
"""Sentences this like the query stand in for a word that the corpus lacks, as `doggy` or `Hund`."""
_WITNESSES = 512
"""The sentences consulted, shared among the query's words."""


@dataclass(frozen=True, slots=True)
class _Witnesses:
    """An even sample of the corpus's sentences that have a word."""

    sentences: Vectors
    each_stands_for: float
    """A fraction of the corpus."""


@dataclass(frozen=True, slots=True)
class Claim:
    """That a frame shows what the query says."""

    vector: Vectors
    doubt: float
    words: list[_Witnesses]

    def evidence(self, frames: Vectors, rivalry: Vectors) -> Vectors:
        """For each frame, in the units of a cosine."""
        evidence: Vectors = frames @ self.vector - self.doubt
        for word in self.words:
            # The chance that a sentence for this frame, drawn from the corpus by its fit, has the word.
            chance = odds(frames, word.sentences, rivalry).sum(axis=1) * word.each_stands_for
            evidence += _BACKING * np.log1p(np.minimum(chance, 1) / _FAINT_CHANCE) / len(self.words)
        return evidence


class Concordance:
    """The corpus's sentences by their words."""

    def __init__(self, texts: Sequence[str], space: SentenceSpace) -> None:
        """`texts` are those of the space's sentences."""
        self._space = space
        rows = defaultdict(list)
        for row, text in enumerate(texts):
            for word in lemmas(text):
                rows[word].append(row)
        self._rows_of_word = {word: np.array(having) for word, having in rows.items()}

    def claim(self, vector: Vectors, wording: Wording) -> Claim:
        sentences, likeness = self._space.sentences, self._space.likeness(vector)
        alike = np.flatnonzero(likeness > _ALIKE)
        words = []
        for word in sorted(wording.lemmas):
            rows = self._rows_of_word.get(word, alike)
            step = len(rows) * len(wording.lemmas) // _WITNESSES + 1
            words.append(_Witnesses(sentences[rows[::step]], step / len(sentences)))
        doubt = _FAMILIARITY * float(likeness.max()) + (0 if wording.is_english else _STRANGE_WORDS)
        return Claim(vector, doubt, words)


def convincing(evidence: Vectors, frames_searched: int) -> NDArray[np.bool_]:
    """Which of a search's likeliest frames show what it asks for."""
    bar = _LOWEST_BAR + _BAR_A_DOUBLING * math.log2(max(frames_searched / _FEW_FRAMES, 1))
    return evidence >= max(bar, float(evidence.max()) - _BELOW_THE_BEST)
