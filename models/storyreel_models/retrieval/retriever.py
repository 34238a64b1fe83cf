"""Finds the corpus's scenes for a story's pictures."""

from dataclasses import dataclass

from storyreel_models.retrieval.assignment import assign
from storyreel_models.retrieval.corpus import Corpus, Scene
from storyreel_models.retrieval.index import Rows, VectorIndex
from storyreel_models.vectors import Vectors

CANDIDATES = 32


@dataclass(frozen=True, slots=True)
class Match:
    scene: Scene
    row: int
    """In the corpus's scenes and the bundle's vectors."""
    score: float


@dataclass(frozen=True, slots=True)
class Evidence:
    chosen: Match
    """No other picture of the story has this one."""
    candidates: tuple[Match, ...]
    """Best first."""


class Retriever:
    def __init__(self, corpus: Corpus, index: VectorIndex) -> None:
        self._scenes, self._index = corpus.scenes, index

    def retrieve(self, queries: Vectors) -> list[Evidence]:
        widest = self._ranked(queries, CANDIDATES)

        def nearest(count: int) -> tuple[Vectors, Rows]:
            nonlocal widest
            if count > CANDIDATES:
                widest = self._ranked(queries, count)
            return widest[0][:, :count], widest[1][:, :count]

        chosen = assign(nearest)
        evidence = []
        for choice, scores, rows in zip(chosen, *widest, strict=True):
            matches = {
                int(row): Match(self._scenes[row], int(row), float(score))
                for score, row in zip(scores, rows, strict=True)
            }
            evidence.append(Evidence(matches[choice], tuple(matches.values())))
        return evidence

    def _ranked(self, queries: Vectors, count: int) -> tuple[Vectors, Rows]:
        return self._index.search(queries, count)
