"""How far a story's own words answer a query."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from simplemma import is_known

from storyreel.search.footage import Footage, Passage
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
        self.words = frozenset(word for word in split_words(query) if lemmas(word) or not word.isalpha())
        """Those that carry meaning."""
        self.lemmas = lemmas(" ".join(self.words))

    @property
    def is_english(self) -> bool:
        known = sum(word.isalpha() and is_known(word, "en") for word in self.words)
        return 2 * known >= max(len(self.words), 1)

    def mentions(self, footage: Footage) -> Mentions:
        in_title = self._found_in(footage.title)
        corrected_in_title = in_title if footage.title.is_corrected else frozenset()
        counts = []
        for sentence in footage.sentences:
            said = self._found_in(sentence)
            corrected = corrected_in_title | said if sentence.is_corrected else corrected_in_title
            counts.append([len(said), len(said | in_title), len(corrected)])
        shares = np.array(counts, np.float32) / max(len(self.words), 1)
        alone, with_title, by_a_person = shares[footage.sentence_of_frame].T
        bonus = _SOME_WORDS * alone + _ALL_WORDS * (with_title == 1) + _A_PERSONS_WORDS * by_a_person
        return Mentions(bonus, alone == 1, with_title == 1)

    def _found_in(self, passage: Passage) -> frozenset[str]:
        """A person's words count in any form. If all did, `bowling` would find every salad bowl."""
        forms = lemmas(passage.text) if passage.is_corrected else frozenset()
        inflected = {word for word in self.words if word.isalpha() and lemmas(word) & forms}
        return self.words.intersection(split_words(passage.text)) | inflected
