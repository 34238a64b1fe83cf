"""From a video's frames to the moments that may get a sentence, each with its picture and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyreel_models.events import Event
from storyreel_models.narration import ClipSelector
from storyreel_models.retrieval.choice import Option, choose
from storyreel_models.retrieval.retriever import Evidence, Retriever, checked_frames
from storyreel_models.stretches import RELATED, SAME, moment_s, widened
from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import Vectors
from storyreel_models.watching import Watched
from storyreel_models.writers.moment import Moment

_OTHER_VIEWS = 6
_SCENES_A_VIEW = 12
"""Enough that a clip has something left to say, whatever the others take."""
_TYPICAL = 0.2
"""The merit that a view gains for showing what all of its clip does."""
_MOSTLY_CARDS = 0.9
_MIN_MERIT = 0.8
"""That of a specific sentence that is true six times in ten."""
_NOTABLE_MERIT = 0.68
"""An odd moment or a long clip gets more benefit of the doubt."""
_FLEETING_SHARE, _FLEETING_MERIT = 0.025, 0.45
"""An odd moment that takes less of the video could not be found again without its sentence."""
_GLIMPSE_MERIT = 1.1
"""A clip too short to be a moment is mostly a fade, a graphic or a blur, unless it is this clear."""
_LONG_SHARE = 1 / 6
_SPENT = 0.45
"""All that is safe to say of a clip is said elsewhere, if what is left for it lacks this much merit."""


@dataclass(frozen=True, slots=True)
class Panel:
    start_s: float
    end_s: float
    jpeg: bytes
    moment: Moment


class _Offer(NamedTuple):
    view: tuple[int, ...]
    evidence: Evidence
    option: Option


class Storyboard:
    def __init__(self, narrator: ClipSelector, retriever: Retriever) -> None:
        self._narrator, self._retriever = narrator, retriever

    def plan(
        self, watched: Watched, cards: NDArray[np.bool_], event: Event, sentences: int | None
    ) -> list[Panel]:
        """The panels cover the video in order. `cards` marks the frames that show nothing to tell."""
        # A video of little but slides is about its slides.
        shown = watched if cards.mean() >= _MOSTLY_CARDS else watched.only(np.flatnonzero(~cards))
        timeline = shown.timeline
        clips = self._narrator.select(timeline, sentences)
        rows, found = zip(*self._clearest(clips, timeline, event), strict=True)
        # Where nothing is clear, the less doubtful half of the clips still make the story.
        usual = min(_MIN_MERIT, median(each.best_merit for each in found))
        sets_the_scene = _set_the_scene(timeline.vectors[list(rows)])
        panels = []
        for n, (clip, row, evidence) in enumerate(zip(clips, rows, found, strict=True)):
            frame = shown.video.frames[row]
            wanted = 0 if sentences else _merit_wanted(clip, usual, timeline.duration_s)
            moment = Moment(
                shown.features[row],
                evidence,
                frame.time_s,
                sets_the_scene=sets_the_scene[n],
                needed_merit=max(wanted, evidence.best_merit - _SPENT),
                is_fleeting=_is_fleeting(clip, timeline.duration_s),
            )
            panels.append(Panel(clip.start_s, clip.end_s, frame.picture.jpeg, moment))
        return panels

    def _clearest(
        self, clips: Sequence[Clip], timeline: Timeline, event: Event
    ) -> list[tuple[int, Evidence]]:
        """For each clip, the frame and the evidence of the view that safely adds most to the story."""
        views = [_views(clip, timeline) for clip in clips]
        frames = [timeline.vectors[list(view)] for own in views for view in own]
        ranked = iter(self._retriever.rank(frames, timeline.vectors, event))
        offers = [
            [
                _Offer(view, replace(evidence, chosen=match), match.option(_TYPICAL * own[view]))
                for view, evidence in zip(own, islice(ranked, len(own)), strict=True)
                for match in evidence.candidates[:_SCENES_A_VIEW]
            ]
            for own in views
        ]
        picks = choose([[offer.option for offer in own] for own in offers])
        taken = [own[pick] for own, pick in zip(offers, picks, strict=True)]
        return [(view[checked_frames(timeline.vectors[list(view)])[0]], found) for view, found, _ in taken]


def covering(panels: Sequence[Panel], told: Sequence[int]) -> list[Panel]:
    """The panels that are told, which share out the time of the others by what those look like."""
    vectors = np.stack([panel.moment.vector for panel in panels])
    spans = widened(vectors, [range(n, n + 1) for n in told])
    return [
        replace(panels[n], start_s=panels[span[0]].start_s, end_s=panels[span[-1]].end_s)
        for n, span in zip(told, spans, strict=True)
    ]


def _views(clip: Clip, timeline: Timeline) -> dict[tuple[int, ...], float]:
    """The Narrator's frames and other runs within the clip, each with the share of it that is like them."""
    within = np.flatnonzero((clip.start_s <= timeline.times_s) & (timeline.times_s < clip.end_s))
    within = np.union1d(within, clip.frames)
    cosines = timeline.vectors[within] @ timeline.vectors[within].T
    shares = (cosines >= RELATED).mean(axis=1)
    views = {clip.frames: float(shares[np.isin(within, clip.frames)].max())}
    others = np.flatnonzero(shares >= shares.max() / 2)
    for place in others[:: -(-len(others) // _OTHER_VIEWS)]:
        near = np.flatnonzero((cosines[place] >= SAME) & (np.abs(np.arange(len(within)) - place) <= 1))
        views.setdefault(tuple(within[near].tolist()), float(shares[place]))
    return views


def _set_the_scene(pictures: Vectors) -> list[bool]:
    """Which are unlike all before them. The last of several ends the story instead."""
    are_new = np.tril(pictures @ pictures.T, -1).max(axis=1) < RELATED
    return [*are_new[:-1].tolist(), len(pictures) == 1]


def _is_fleeting(clip: Clip, whole_s: float) -> bool:
    return clip.stands_out and clip.end_s - clip.start_s < _FLEETING_SHARE * whole_s


def _merit_wanted(clip: Clip, usual: float, whole_s: float) -> float:
    """Of a sentence, for the clip to be told."""
    if _is_fleeting(clip, whole_s):
        return _FLEETING_MERIT
    length_s = clip.end_s - clip.start_s
    if length_s < moment_s(whole_s):
        return _GLIMPSE_MERIT
    # What stands out at either end is mostly a title, a logo or credits.
    is_inside = clip.start_s > 0 and clip.end_s < whole_s
    is_notable = (clip.stands_out and is_inside) or length_s > _LONG_SHARE * whole_s
    return min(_NOTABLE_MERIT, usual) if is_notable else usual
