"""How long a running story will still take."""

import numpy as np

MIN_SHARE = 0.02
"""Of the whole time. Before that much has passed, an estimate would be mostly noise."""


class Pace:
    """What share of a story's time has passed at each fraction of its work.

    That depends on the machine, the kind and the writer, so it is learnt from the story before.
    """

    def __init__(self) -> None:
        self._curve = np.array([[0.0, 0.0], [1.0, 1.0]])

    def seconds_left(self, fraction: float, elapsed_s: float) -> float | None:
        share = float(np.interp(fraction, *self._curve.T))
        return round(elapsed_s * (1 - share) / share, 1) if share >= MIN_SHARE else None

    def learn(self, reached_s: dict[float, float], total_s: float) -> None:
        """`reached_s` holds when each fraction was first reported."""
        passed = [(fraction, time_s / total_s) for fraction, time_s in reached_s.items() if 0 < fraction < 1]
        self._curve = np.array([(0, 0), *sorted(passed), (1, 1)])
