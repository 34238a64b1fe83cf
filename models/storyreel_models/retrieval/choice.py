"""Chooses a story's sentences together: each as good as it can be, and none echoing another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storyreel_models.retrieval.assignment import assign
from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors
from storyreel_models.words import runs, share_said, words

# In units of merit, where being true is worth 1.
_BARRED = 10.0
_SHARED_RUN = 0.15
_SAID_ALREADY = 0.55
_SAME_START = 0.05
_RELATED, _SYNONYMOUS = 0.62, 0.88
"""Cosines of meanings: "someone chops food" to "someone prepares food", and that to "someone cooks"."""
_PASSES = 2


@dataclass(frozen=True, slots=True, eq=False)
class Option:
    text: str
    merit: float
    meaning: Vectors | None = None
    """Without it, only the same words are an echo."""


Offers = Sequence[Sequence[Option]]
"""For each place in a story, what could be said there."""
Picks = dict[int, int]
"""By place, in order: which of its options is said."""


def choose(options: Offers, repeat_cost: float = _BARRED) -> list[int]:
    """For each place in the story, which of its options to say. Starts from the paper's assignment."""
    return list(_improved(options, _assigned(options), repeat_cost).values())


def choose_or_drop(options: Offers, needed: Sequence[float]) -> Picks:
    """As `choose`, without the places that could only guess or say the same thing again."""
    picks = _assigned(options)
    while True:
        picks = _improved(options, picks, _BARRED)
        spares = {
            place: _worth(options[place][pick], _said_elsewhere(options, picks, place), _BARRED)
            - needed[place]
            for place, pick in picks.items()
        }
        weakest = min(spares, key=spares.__getitem__)
        if len(picks) == 1 or spares[weakest] >= 0:
            return picks
        del picks[weakest]


def _improved(options: Offers, start: Picks, repeat_cost: float) -> Picks:
    """Each place in turn takes the option that is worth most beside what the others say."""
    picks = dict(start)
    for place in [*picks] * _PASSES:
        offered, said, best = options[place], _said_elsewhere(options, picks, place), -np.inf
        for pick in sorted(range(len(offered)), key=lambda pick: -offered[pick].merit):
            if offered[pick].merit <= best:
                break
            if (worth := _worth(offered[pick], said, repeat_cost)) > best:
                best, picks[place] = worth, pick
    return picks


def _said_elsewhere(options: Offers, picks: Picks, place: int) -> list[tuple[Option, bool]]:
    """Each with whether it is a neighbour."""
    own = list(picks).index(place)
    return [
        (options[other][pick], abs(n - own) == 1) for n, (other, pick) in enumerate(picks.items()) if n != own
    ]


def _worth(option: Option, said: Sequence[tuple[Option, bool]], repeat_cost: float) -> float:
    return option.merit - max((_echo(option, *each, repeat_cost) for each in said), default=0)


def _echo(option: Option, other: Option, is_neighbour: bool, repeat_cost: float) -> float:
    ours, theirs = words(option.text), words(other.text)
    if ours == theirs:
        return repeat_cost
    said_already = share_said(option.text, other.text) ** 3
    if option.meaning is not None and other.meaning is not None:
        cosine = float(option.meaning @ other.meaning)
        said_already = max(said_already, (cosine - _RELATED) / (_SYNONYMOUS - _RELATED))
    echo = (
        _SHARED_RUN * len(runs(option.text) & runs(other.text))
        + _SAID_ALREADY * said_already
        + _SAME_START * (is_neighbour and ours[:2] == theirs[:2])
    )
    return min(echo, _SAID_ALREADY)


def _assigned(options: Offers) -> Picks:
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

    return {place: int(picks[place, number]) for place, number in enumerate(assign(nearest))}
