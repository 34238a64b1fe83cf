"""Finds the corpus's scenes for a story's pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from storyreel_models.bundle import Bundle
from storyreel_models.checking import NEIGHBOURS, Checker, Claims, Sight
from storyreel_models.events import Event
from storyreel_models.retrieval.choice import Option, choose
from storyreel_models.retrieval.corpus import NO_EVENT, Scene
from storyreel_models.vectors import Vectors

CHECKED_FRAMES = 3
_ANOTHER_EVENT = 0.1
"""The merit that a scene loses for belonging to another event than the story's."""
_LAST_NEIGHBOUR = 0.05
"""The merit that the farthest neighbour in the trained space loses beside the nearest."""


@dataclass(frozen=True, slots=True)
class Match:
    scene: Scene
    row: int
    """In the corpus's scenes and the bundle's vectors."""
    merit: float
    meaning: Vectors

    def option(self, gain: float = 0) -> Option:
        return Option(self.scene.seen, self.merit + gain, self.meaning)


@dataclass(frozen=True, slots=True)
class Evidence:
    chosen: Match
    candidates: tuple[Match, ...]
    """The picture's nearest scenes, those most likely to be true first."""
    sight: Sight

    @property
    def best_merit(self) -> float:
        return self.candidates[0].merit

    @property
    def options(self) -> list[Option]:
        return [match.option() for match in self.candidates]


class Retriever:
    def __init__(self, bundle: Bundle, checker: Checker) -> None:
        self._bundle, self._checker = bundle, checker
        self._index = bundle.scene_index()

    def rank(self, clips: Sequence[Vectors], story: Vectors, event: Event) -> list[Evidence]:
        """For a story's clips in order, each as its frames' vectors. A photo is a clip of one frame.

        `story` holds all the frames, also those that are in no clip. Each clip's best scene is chosen.
        """
        cosines, neighbours = self._index.search(self._bundle.matcher.clips(clips), NEIGHBOURS)
        sights = [
            Sight(clip[checked_frames(clip)], story, rows, event.activity)
            for clip, rows in zip(clips, neighbours, strict=True)
        ]
        ranked = [self._ranked(*pair, event) for pair in zip(sights, cosines, strict=True)]
        return [Evidence(matches[0], matches, sight) for matches, sight in zip(ranked, sights, strict=True)]

    def _ranked(self, sight: Sight, cosines: Vectors, event: Event) -> tuple[Match, ...]:
        rows = sight.neighbours
        scenes = [self._bundle.corpus.scenes[row] for row in rows]
        claims = Claims([scene.seen for scene in scenes], self._bundle.scene_vectors[rows])
        merits = self._checker.merits(sight, claims)
        merits -= _ANOTHER_EVENT * np.array(
            [scene.event_type not in (event.event_type, NO_EVENT) for scene in scenes]
        )
        merits -= _LAST_NEIGHBOUR * (cosines[0] - cosines) / max(np.ptp(cosines), 1e-6)
        best = np.argsort(-merits, kind="stable")
        meanings = self._checker.meanings(claims.vectors)
        return tuple(Match(scenes[n], int(rows[n]), float(merits[n]), meanings[n]) for n in best)


def chosen_together(story: Sequence[Evidence]) -> list[Evidence]:
    """With the scenes chosen that make the best story, where none echoes another."""
    picks = choose([each.options for each in story])
    return [replace(each, chosen=each.candidates[pick]) for each, pick in zip(story, picks, strict=True)]


def checked_frames(clip: Vectors) -> list[int]:
    """The clip's most typical frame, which is the one shown, and then others from along it."""
    typical = int((clip @ clip.mean(axis=0)).argmax())
    others = [row for row in range(len(clip)) if row != typical]
    count = min(CHECKED_FRAMES - 1, len(others))
    return [typical, *(others[(2 * n + 1) * len(others) // (2 * count)] for n in range(count))]
