"""Nearest neighbours by cosine, on FAISS."""

import faiss
import numpy as np
from numpy.typing import NDArray

from storyreel_models.vectors import Vectors

Rows = NDArray[np.int64]


class VectorIndex:
    def __init__(self, index: faiss.Index) -> None:
        self._index = index

    @classmethod
    def build(cls, vectors: Vectors) -> "VectorIndex":
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return cls(index)

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def search(self, queries: Vectors, count: int) -> tuple[Vectors, Rows]:
        """Cosines and rows, each (queries, count), nearest first. Every row is a real one."""
        scores, rows = self._index.search(queries, min(count, len(self)))
        return scores, rows
