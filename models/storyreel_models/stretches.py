"""A video cut into stretches by the backbone's vectors alone: the frame in which the Narrator decides."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storyreel_models.nets.narrator import candidates
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors, unit

SAME = 0.82
"""Two frames with this cosine show the same thing. Neighbours in real footage have a median of 0.83."""
RELATED = 0.75
"""Frames of unrelated videos reach this cosine once in a hundred times."""
CUES = 5
"""The first is how central a frame is in its stretch."""
_STANDS_OUT = 0.78
_ODD_SHARE = 0.4
_JOINED_MOMENTS = 1.2
"""How long odd shots may last together and still be one, in units of `moment_s`."""
_NEAR_FRAMES = 3
_GLIMPSE_POWER = 4
"""A glimpse of half a moment is joined as readily as a moment that differs a sixteenth as much."""
_COSINE_SPREAD = 0.1


def moment_s(duration_s: float) -> float:
    """What is on show for less is a glimpse."""
    return min(5.5, duration_s / 10)


def standouts(timeline: Timeline, count: int, slack_s: float = 0) -> list[range]:
    """For a story of `count` sentences, the moments that are least like the rest of the video."""
    edges_s, least_s = timeline.edges_s, moment_s(timeline.duration_s) - slack_s
    odd = _odd_runs(timeline)
    lasting = [run for run in odd if edges_s[run.stop] - edges_s[run.start] >= least_s]
    return sorted(lasting, key=odd.__getitem__)[: round(_ODD_SHARE * count)]


def _odd_runs(timeline: Timeline) -> dict[range, float]:
    """In order, each with its likeness. One moment may be filmed in several shots, and those are joined."""
    times_s, longest_s = timeline.times_s, _JOINED_MOMENTS * moment_s(timeline.duration_s)
    odd: dict[range, float] = {}
    for shot in _ranges(_changes(timeline.vectors), len(times_s)):
        if (likeness := _likeness(timeline, shot)) >= _STANDS_OUT:
            continue
        last = next(reversed(odd), None)
        if last and last.stop == shot.start and times_s[shot[-1]] - times_s[last.start] <= longest_s:
            odd[range(last.start, shot.stop)] = min(odd.pop(last), likeness)
        else:
            odd[shot] = likeness
    return odd


def _likeness(timeline: Timeline, shot: range) -> float:
    """To the frames around it and to the video at large, but for those that may be of the same moment."""
    times_s, reach_s = timeline.times_s, moment_s(timeline.duration_s)
    cosines = timeline.vectors @ unit(timeline.vectors[shot].sum(axis=0))
    before = cosines[times_s < times_s[shot.start] - reach_s]
    after = cosines[times_s > times_s[shot[-1]] + reach_s]
    at_large = np.concatenate([before, after]).max(initial=0)
    around = np.concatenate([before[-_NEAR_FRAMES:], after[:_NEAR_FRAMES]]).max(initial=0)
    return float((at_large + around) / 2)


def cut(timeline: Timeline, count: int, kept: list[range], *, exactly: bool) -> list[range]:
    """At most `count` stretches that cover the rows, joined across the ends of `kept` last.

    Only when asked for `exactly` that many does it split frames that show the same thing.
    """
    vectors = timeline.vectors
    inside = [row for moment in kept for row in moment[1:]]
    starts = np.arange(len(vectors)) if exactly else np.setdiff1d(_changes(vectors), inside)
    ends = [end for moment in kept for end in (moment.start, moment.stop)]
    while len(starts) > count:
        costs = _joining_costs(timeline, starts)
        starts = np.delete(starts, 1 + np.lexsort((costs, np.isin(starts[1:], ends)))[0])
    return _ranges(starts, len(vectors))


def widened(vectors: Vectors, stretches: list[range]) -> list[range]:
    """Covers every row, by sharing out those between two stretches to the side that they are more like."""
    starts = [0]
    for before, after in pairwise(stretches):
        leaning = unit(vectors[before].mean(axis=0)) - unit(vectors[after].mean(axis=0))
        gains = np.cumsum([0, *(vectors[before.stop : after.start] @ leaning)])
        starts.append(before.stop + int(gains.argmax()))
    return _ranges(starts, len(vectors))


def centre_of(vectors: Vectors, stretch: range) -> int:
    """The row of the frame most like the stretch as a whole."""
    return stretch[int((vectors[stretch] @ vectors[stretch].sum(axis=0)).argmax())]


def cues(timeline: Timeline, stretches: list[range]) -> Vectors:
    """(frames, CUES): how each frame stands among the others, whatever it shows. Each spreads by about 1."""
    vectors, lengths_s = timeline.vectors, np.diff(timeline.edges_s)
    cosines = vectors @ vectors.T
    central, repeated = np.zeros((2, len(vectors)))
    for stretch in stretches:
        likeness = cosines[np.ix_(stretch, stretch)].mean(axis=1)
        central[stretch] = likeness - likeness.max()
        repeated[stretch] = cosines[stretch, : stretch.start].max(axis=1, initial=RELATED) - SAME
    typical = cosines.mean(axis=1) - cosines.mean()
    on_show_s = (cosines >= SAME) @ lengths_s
    lasting = np.log((on_show_s + 1) / (timeline.duration_s / len(stretches) + 1))
    # The centres of stretches differ from other frames by a few hundredths.
    scaled = np.stack([3 * central, repeated, typical], axis=1) / _COSINE_SPREAD
    return np.column_stack([scaled, lasting / 2, np.ones(len(vectors))]).astype(np.float32)


def _joining_costs(timeline: Timeline, starts: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each two neighbours. Length counts for little, or short moments would go, but glimpses go first."""
    vectors, lengths_s = timeline.vectors, np.diff(timeline.edges_s[starts], append=timeline.duration_s)
    means, sizes = unit(np.add.reduceat(vectors, starts)), np.diff(starts, append=len(vectors))
    lasting = np.minimum(lengths_s / moment_s(timeline.duration_s), 1) ** _GLIMPSE_POWER
    weights = np.sqrt(sizes[:-1] * sizes[1:] / (sizes[:-1] + sizes[1:])) * np.minimum(
        lasting[:-1], lasting[1:]
    )
    costs: NDArray[np.float64] = weights * (1 - (means[:-1] * means[1:]).sum(axis=1))
    return costs


def _changes(vectors: Vectors) -> NDArray[np.int64]:
    return np.flatnonzero(candidates(vectors, np.ones(len(vectors), dtype=np.bool_), SAME))


def _ranges(starts: Iterable[int], end: int) -> list[range]:
    return [range(*bounds) for bounds in pairwise([*starts, end])]
