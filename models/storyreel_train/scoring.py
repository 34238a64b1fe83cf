"""Word overlap between stories and people's stories, by the field's scorer."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from storyreel_train.meteor import Meteor, MeteorError

_LONGEST_RUN = 4
_BLEUS = tuple(f"Bleu_{length}" for length in range(1, _LONGEST_RUN + 1))
_METEOR_TASKS = {"METEOR": "rank", "METEOR_hter": "hter"}
METRICS = (*_BLEUS, "ROUGE_L", "CIDEr", "CIDEr_plain", *_METEOR_TASKS)
"""`CIDEr` is CIDEr-D. `CIDEr_plain` lacks its length penalty, as in the Video Story tables."""

_CLITIC = re.compile(r"(?<=\w)(n't|'s|'m|'d|'re|'ve|'ll)\b")
_WORD = r"\[\w+\]|'(?:s|m|d|re|ve|ll)\b|\w+(?:[-']\w+)*"

Run = tuple[str, ...]


def tokenise(text: str, *, punctuation: bool = False) -> str:
    """Lower-case tokens between single spaces, split as in the Penn Treebank: "don't" is "do n't".

    COCO's scorer and the Video Story tables drop the punctuation. The VIST tables keep it.
    """
    spaced = _CLITIC.sub(r" \1", text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return " ".join(re.findall(rf"{_WORD}|\.+|``|''|\S" if punctuation else _WORD, spaced))


def word_runs(words: Sequence[str], length: int) -> list[Run]:
    return list(zip(*(words[start:] for start in range(length)), strict=False))


@dataclass(frozen=True, slots=True)
class Score:
    overall: float
    """As tables give it. BLEU and METEOR pool their counts, so for them this is not the mean of `each`."""
    each: NDArray[np.float64]


class Scorer:
    """Scores texts as given: `tokenise` them first. As a context manager, it ends its Java processes."""

    def __init__(self) -> None:
        self.warning: str | None = None
        """Why the METEOR scores were left out, if they were."""
        self._meteors: dict[str, Meteor] = {}
        self._processes = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._processes.close()

    def __call__(
        self, stories: Sequence[str], references: Sequence[Sequence[str]], metrics: Collection[str] = METRICS
    ) -> dict[str, Score]:
        """`references[i]` are people's tellings of the input that `stories[i]` tells."""
        told = {item: [story] for item, (story, _) in enumerate(zip(stories, references, strict=True))}
        truth = {item: list(texts) for item, texts in enumerate(references)}
        found: dict[str, tuple[float, ArrayLike]] = {}
        if any(name in metrics for name in _BLEUS):
            bleus = zip(*Bleu(_LONGEST_RUN).compute_score(truth, told, verbose=0), strict=True)
            found.update(zip(_BLEUS, bleus, strict=True))
        others = {"ROUGE_L": Rouge(), "CIDEr": Cider(), "CIDEr_plain": Cider(sigma=math.inf)}
        found |= {name: other.compute_score(truth, told) for name, other in others.items() if name in metrics}
        for name in _METEOR_TASKS:
            if name in metrics and not self.warning:
                try:
                    found[name] = self._meteor(name)(stories, references)
                except MeteorError as error:
                    self.warning = str(error)
        return {
            name: Score(float(overall), np.asarray(each, dtype=np.float64))
            for name, (overall, each) in found.items()
            if name in metrics
        }

    def _meteor(self, name: str) -> Meteor:
        if name not in self._meteors:
            self._meteors[name] = self._processes.enter_context(closing(Meteor(_METEOR_TASKS[name])))
        return self._meteors[name]


class PlainCider:
    """`CIDEr_plain` of one story at a time, with all that depends on the references worked out once.

    Document frequencies come from the references of all inputs, so with a single input every score is 0.
    """

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        frequencies = Counter(run for texts in references for run in _distinct_runs(texts))
        self._unseen_weight = math.log(len(references))
        self._weights = {run: self._unseen_weight - math.log(count) for run, count in frequencies.items()}
        self._references = [self._by_run(texts) for texts in references]

    def __call__(self, item: int, story: str) -> float:
        """The score of a tokenised story against `references[item]`."""
        references = self._references[item]
        cosines = (
            sum(
                min(vector[run], weight) * share
                for run in vector.keys() & references.keys()
                for weight, share in references[run]
            )
            / norm
            for vector, norm in self._vectors(story)
        )
        return 10 * sum(cosines) / _LONGEST_RUN

    def _vectors(self, text: str) -> list[tuple[dict[Run, float], float]]:
        """For each length of run, the TF-IDF weights and their norm."""
        words = text.split()
        vectors = (
            {
                run: count * self._weights.get(run, self._unseen_weight)
                for run, count in Counter(word_runs(words, length)).items()
            }
            for length in range(1, _LONGEST_RUN + 1)
        )
        return [(vector, math.hypot(*vector.values()) or 1.0) for vector in vectors]

    def _by_run(self, texts: Sequence[str]) -> dict[Run, list[tuple[float, float]]]:
        """For each run, its weight in each text that has it, and that weight's share of the mean cosine."""
        found = defaultdict(list)
        for text in texts:
            for vector, norm in self._vectors(text):
                for run, weight in vector.items():
                    found[run].append((weight, weight / norm / len(texts)))
        return dict(found)


def _distinct_runs(texts: Sequence[str]) -> set[Run]:
    lengths = range(1, _LONGEST_RUN + 1)
    return {run for text in texts for length in lengths for run in word_runs(text.split(), length)}
