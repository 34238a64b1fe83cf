"""How far a story's own words answer a query."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from simplemma import is_known

from storyreel.search.footage import Footage
from storyreel.store.words import split_words
from storyreel_models.vectors import Vectors
from storyreel_models.words import lemmas

# In the units of a cosine. The writer saw only what the frames' vectors hold, but a person knows more.
_SOME_WORDS = 0.01
_ALL_WORDS = 0.03
_A_PERSONS_WORDS = 0.08


@dataclass(frozen=True, slots=True)
class Mentions:
    """For each frame of a story."""

    bonus: Vectors
    by_sentence: NDArray[np.bool_]
    """Its sentence has all of the query's words."""
    with_title: NDArray[np.bool_]
    """Its sentence and the title have them between them."""


class Wording:
    def __init__(self, query: str) -> None:
        self.words = [word for word in split_words(query) if _terms(word)]
        """Those that carry meaning."""
        self._terms = _terms(query)

    @property
    def is_english(self) -> bool:
        return 2 * sum(word.isalpha() and is_known(word, "en") for word in self.words) >= max(
            len(self.words), 1
        )

    def mentions(self, footage: Footage) -> Mentions:
        title = _terms(footage.title.text)
        corrected_title = title if footage.title.is_corrected else frozenset()
        shares = []
        for sentence in footage.sentences:
            said = _terms(sentence.text)
            corrected = corrected_title | said if sentence.is_corrected else corrected_title
            shares.append([len(self._terms & terms) for terms in (said, said | title, corrected)])
        alone, with_title, by_a_person = np.float32(shares)[footage.sentence_of_frame].T / max(
            len(self._terms), 1
        )
        bonus = _SOME_WORDS * alone + _ALL_WORDS * (with_title == 1) + _A_PERSONS_WORDS * by_a_person
        return Mentions(bonus, alone == 1, with_title == 1)


@lru_cache(maxsize=16_384)
def _terms(text: str) -> frozenset[str]:
    """Lemmas, and words with digits as they are."""
    return frozenset(
        term for word in split_words(text) for term in (lemmas(word) if word.isalpha() else [word])
    )
