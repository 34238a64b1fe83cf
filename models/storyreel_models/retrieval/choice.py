"""Chooses a story's sentences together: each as good as it can be, and none echoing another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storyreel_models.retrieval.assignment import assign
from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors
from storyreel_models.words import overlap, runs, words

# In units of merit, where being true is worth 1.
_BARRED = 10.0
_SHARED_RUN = 0.15
_SAME_WORDS = 0.45
_SAME_START = 0.05
_PASSES = 2


@dataclass(frozen=True, slots=True)
class Option:
    text: str
    merit: float


def choose(options: Sequence[Sequence[Option]], repeat_cost: float = _BARRED) -> list[int]:
    """For each place in the story, which of its options to say. Starts from the paper's assignment."""
    picks = _assigned(options)
    for _ in range(_PASSES):
        for place, offered in enumerate(options):
            said = [(options[n][pick].text, abs(n - place)) for n, pick in enumerate(picks) if n != place]
            best = -np.inf
            for pick in sorted(range(len(offered)), key=lambda pick: -offered[pick].merit):
                if offered[pick].merit <= best:
                    break
                worth = offered[pick].merit - max(
                    (_echo(offered[pick].text, *each, repeat_cost) for each in said), default=0
                )
                if worth > best:
                    best, picks[place] = worth, pick
    return picks


def _echo(text: str, other: str, distance: int, repeat_cost: float) -> float:
    ours, theirs = words(text), words(other)
    if ours == theirs:
        return repeat_cost
    same_start = distance == 1 and ours[:2] == theirs[:2]
    echo = (
        _SHARED_RUN * len(runs(text) & runs(other))
        + _SAME_WORDS * overlap(text, other) ** 2
        + _SAME_START * same_start
    )
    return min(echo, _SAME_WORDS)


def _assigned(options: Sequence[Sequence[Option]]) -> list[int]:
    numbers = {
        text: n for n, text in enumerate(dict.fromkeys(o.text for offered in options for o in offered))
    }
    # A sentence that a place does not offer is there only to fill the table.
    merits = np.full((len(options), len(numbers)), -_BARRED, np.float32)
    picks = np.zeros(merits.shape, np.int64)
    for place, offered in enumerate(options):
        for pick, option in sorted(enumerate(offered), key=lambda pair: pair[1].merit):
            merits[place, numbers[option.text]], picks[place, numbers[option.text]] = option.merit, pick
    ranked = np.argsort(-merits, axis=1, kind="stable")

    def nearest(count: int) -> tuple[Vectors, Rows]:
        return np.take_along_axis(merits, ranked[:, :count], axis=1), ranked[:, :count]

    return [int(picks[place, number]) for place, number in enumerate(assign(nearest))]
