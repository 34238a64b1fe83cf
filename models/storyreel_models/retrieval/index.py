"""Nearest neighbours by cosine, on FAISS: exact for small indexes, and approximate for large ones.

Queries are pictures, which lie far from every sentence, so their neighbours are spread over many clusters.
A large index therefore skips no part of the space. It scans a 96-byte code of every vector for a shortlist,
and ranks that exactly.
"""

from collections.abc import Mapping
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from storyreel_models.errors import BundleError
from storyreel_models.vectors import Vectors

Rows = NDArray[np.int64]

MAX_EXACT_VECTORS = 50_000
_CODED_DIMENSIONS = 384
"""The principal components that hold 96% of the variance of the corpus's vectors."""
_TRAINING_VECTORS = 16_384
_ADDED_AT_ONCE = 16_384
_SHORTLIST = 1024
_SHORTLISTED_FOR_EACH = 16
_PROBES = 64
_PROBE_TOLERANCE = 1e-3
"""Vectors that a network computed differ in their last digits from one processor to another."""


class VectorIndex:
    def __init__(self, vectors: Vectors, index: faiss.Index) -> None:
        # FAISS would take a story's queries one by one, at several times the cost of one product.
        faiss.cvar.distance_compute_blas_threshold = 0
        self._vectors, self._index = vectors, index

    @classmethod
    def build(cls, vectors: Vectors) -> "VectorIndex":
        index = faiss.IndexFlatIP(vectors.shape[1]) if _is_small(vectors) else _trained_codes(vectors)
        for start in range(0, len(vectors), _ADDED_AT_ONCE):
            index.add(vectors[start : start + _ADDED_AT_ONCE])
        return cls(vectors, index)

    @classmethod
    def restore(cls, vectors: Vectors, saved: Mapping[str, NDArray[Any]]) -> "VectorIndex":
        """From the `arrays` of an index, which must have been built from these same vectors."""
        if _is_small(vectors):
            return cls.build(vectors)
        probes, kept = _probes(vectors), saved.get("probes", np.empty(0))
        if kept.shape != probes.shape or not np.allclose(kept, probes, atol=_PROBE_TOLERANCE):
            raise BundleError("The saved search index was built from other vectors.")
        try:
            return cls(vectors, faiss.deserialize_index(saved["codes"]))
        except RuntimeError as error:
            raise BundleError("The saved search index is damaged.") from error

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What is worth saving: nothing of a small index, which is built in an instant."""
        if _is_small(self._vectors):
            return {}
        return {"codes": faiss.serialize_index(self._index), "probes": _probes(self._vectors)}

    def __len__(self) -> int:
        return len(self._vectors)

    def search(self, queries: Vectors, count: int) -> tuple[Vectors, Rows]:
        """Cosines and rows, each (queries, count), nearest first. Every row is a real one."""
        count = min(count, len(self))
        if _is_small(self._vectors):
            scores, rows = self._index.search(queries, count)
            return scores, rows
        length = min(max(_SHORTLIST, count * _SHORTLISTED_FOR_EACH), len(self))
        _, shortlists = self._index.search(queries, length)
        scores, rows = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.int64)
        for number, (query, shortlist) in enumerate(zip(queries, shortlists, strict=True)):
            # Where all codes tie, FAISS leaves places unfilled, as -1.
            candidates = np.sort(shortlist) if shortlist.min() >= 0 else np.arange(length)
            cosines = np.einsum("rd,d->r", self._vectors[candidates], query)
            best = np.argsort(-cosines, kind="stable")[:count]
            scores[number], rows[number] = cosines[best], candidates[best]
        return scores, rows


def _is_small(vectors: Vectors) -> bool:
    return len(vectors) <= MAX_EXACT_VECTORS


def _probes(vectors: Vectors) -> Vectors:
    return vectors[np.linspace(0, len(vectors) - 1, _PROBES, dtype=np.int64)]


def _trained_codes(vectors: Vectors) -> faiss.Index:
    """Principal components, turned at random to even out their variance, then four bits for each two."""
    pairs = min(_CODED_DIMENSIONS, vectors.shape[1]) // 2
    sample = np.random.default_rng(0).choice(vectors, _TRAINING_VECTORS, replace=False)
    projection = faiss.PCAMatrix(vectors.shape[1], 2 * pairs)
    projection.random_rotation = True
    projection.train(sample)
    # Taking the sentences' mean from a query would change which of them is nearest.
    projection.have_bias = False
    codes = faiss.IndexPQFastScan(2 * pairs, pairs, 4, faiss.METRIC_INNER_PRODUCT)
    index = faiss.IndexPreTransform(projection, codes)
    index.train(sample)
    return index
