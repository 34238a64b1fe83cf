"""Recall and time of retrieval for one story, among a million vectors clustered like real ones.

Run with `python -m benchmarks.large_index`. The vectors and their index are kept, so a second run only times.
"""

import time
from pathlib import Path
from typing import Annotated

import faiss
import numpy as np
import typer
from platformdirs import user_cache_path
from safetensors.numpy import load_file, save_file

from storyreel_models.bundle import Bundle
from storyreel_models.checking import NEIGHBOURS
from storyreel_models.retrieval.index import VectorIndex
from storyreel_models.vectors import Vectors, unit

STORIES = 20
CLIPS = 15
_MADE_AT_ONCE = 20_000


def synthetic_sentences(real: Vectors, count: int) -> Vectors:
    """A cluster around each real vector, spread along the directions in which the real ones differ.

    Two of one cluster have a cosine of about 0.83. A scene and its nearest in the corpus have 0.87.
    """
    generator = np.random.default_rng(0)
    variances, axes = np.linalg.eigh(np.cov(real.T))
    spread = (0.7 * axes * np.sqrt(variances.clip(min=0))).T.astype(np.float32)
    vectors = np.empty((count, real.shape[1]), np.float32)
    for start in range(0, count, _MADE_AT_ONCE):
        part = vectors[start : start + _MADE_AT_ONCE]
        noise = generator.standard_normal(part.shape, np.float32) @ spread
        part[:] = unit(generator.choice(real, len(part)) + noise)
    return vectors


def synthetic_pictures(real: Vectors, count: int) -> Vectors:
    """As in real photos' vectors: a part that all pictures share, a little of a sentence, and much else."""
    generator = np.random.default_rng(1)
    shared = unit(generator.standard_normal(real.shape[1]))
    meaning = generator.choice(real, count) - real.mean(axis=0)
    return unit(0.78 * shared + 0.3 * meaning + 0.6 * unit(generator.standard_normal(meaning.shape)))


def _prepare(path: Path, count: int) -> None:
    real = Bundle.load().scene_vectors
    vectors, queries = synthetic_sentences(real, count), synthetic_pictures(real, STORIES * CLIPS)
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    index = VectorIndex.build(vectors)
    print(f"Built in {time.perf_counter() - wall_s:.0f} s ({time.process_time() - cpu_s:.0f} s of CPU)")
    _, exact = faiss.knn(queries, vectors, NEIGHBOURS, faiss.METRIC_INNER_PRODUCT)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({"vectors": vectors, "queries": queries, "exact": exact, **index.arrays()}, partial)
    partial.replace(path)


def main(
    vectors: Annotated[int, typer.Option(min=NEIGHBOURS)] = 1_000_000,
    rebuild: Annotated[bool, typer.Option(help="Needed after a change to how indexes are built.")] = False,
) -> None:
    path = user_cache_path("storyreel") / f"large-index-{vectors}.safetensors"
    if rebuild or not path.exists():
        _prepare(path, vectors)
    saved = load_file(path)
    index = VectorIndex.restore(saved["vectors"], saved)
    times_ms, recalls, nearest = [], [], []
    for queries, exact in zip(
        *(np.split(saved[name], STORIES) for name in ("queries", "exact")), strict=True
    ):
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        cosines, rows = index.search(queries, NEIGHBOURS)
        times_ms.append((1000 * (time.perf_counter() - wall_s), 1000 * (time.process_time() - cpu_s)))
        recalls += [np.isin(true, found).mean() for true, found in zip(exact, rows, strict=True)]
        nearest.append(cosines[:, 0].mean())
    (wall_ms, cpu_ms), (slowest_ms, _) = np.median(times_ms, axis=0), np.max(times_ms, axis=0)
    print(f"{len(index):,} vectors, kept in {path}")
    print(
        f"{STORIES} stories of {CLIPS} queries, whose nearest vector has a cosine of {np.mean(nearest):.2f}"
    )
    print(f"Recall of the exact {NEIGHBOURS} nearest: {np.mean(recalls):.1%}")
    print(f"A story: median {wall_ms:.0f} ms ({cpu_ms:.0f} ms of CPU), slowest {slowest_ms:.0f} ms")


if __name__ == "__main__":
    typer.run(main)
