"""A different sentence for each clip, at the least total distance (the paper's ResBRNN-kNN)."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors

NEAREST = 4


def assign(nearest: Callable[[int], tuple[Vectors, Rows]]) -> list[int]:
    """One row a query. `nearest(k)` gives each query's k best scores and rows, or all there are.

    The search widens until no two queries need the same row. Rows repeat only if there are too few of them.
    """
    count = NEAREST
    while True:
        scores, rows = nearest(count)
        pool, columns = np.unique(rows, return_inverse=True)
        costs = np.full((len(rows), len(pool)), np.inf)
        np.put_along_axis(costs, columns.reshape(rows.shape), -scores, axis=1)
        if rows.shape[1] < count:
            copies = -(-len(rows) // len(pool))
            pool, costs = np.tile(pool, copies), np.tile(costs, copies)
        if len(pool) >= len(rows):
            try:
                return [int(row) for row in pool[linear_sum_assignment(costs)[1]]]
            except ValueError:  # No assignment among these.
                pass
        count *= 2
