"""From a video's frames to the moments that get a sentence, each with its picture and its evidence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from storyreel_models.media.picture import Picture
from storyreel_models.narration import ClipSelector
from storyreel_models.retrieval.retriever import Evidence, Retriever, checked_frames
from storyreel_models.stretches import RELATED, SAME
from storyreel_models.timeline import Clip, Timeline
from storyreel_models.voting import Ballot
from storyreel_models.writers.moment import Moment

_DOUBTFUL = 0.8
"""A clip whose best scene has less merit than this is looked at again."""
_OTHER_VIEWS = 3
_GLIMPSE_S, _GLIMPSE_MERIT = 6.0, 0.62
"""A clip both shorter and more doubtful than this is mostly a fade, a graphic or a blur."""
_MOSTLY_CARDS = 0.9
_SPENT = 0.35
"""All that is safe to say of a clip is said elsewhere, if what is left for it lacks this much merit."""
_BEST = 2
"""Neighbouring clips say the same thing when each one's best scene is among the other's best this many."""


class Storyboard:
    def __init__(self, ballot: Ballot, narrator: ClipSelector, retriever: Retriever) -> None:
        self._ballot, self._narrator, self._retriever = ballot, narrator, retriever

    def plan(
        self, timeline: Timeline, pictures: Sequence[Picture], event_type: str, sentences: int | None
    ) -> tuple[list[Clip], list[Moment]]:
        """The clips cover the video in order. `pictures` holds one for each row of `timeline`."""
        cards = self._ballot.are_title_cards(self._ballot.votes(timeline.vectors))
        # A video of little but slides is about its slides.
        rows = np.flatnonzero(~cards if cards.mean() < _MOSTLY_CARDS else np.ones_like(cards))
        shown = replace(timeline, times_s=timeline.times_s[rows], vectors=timeline.vectors[rows])

        def retrieve(clips: Sequence[Clip]) -> list[Evidence]:
            return self._retriever.retrieve(
                [shown.vectors[list(clip.frames)] for clip in clips], shown.vectors, event_type
            )

        clips = self._narrator.select(shown, sentences)
        evidence = retrieve(clips)
        clearest = [
            _clearest(clip, found, shown, retrieve) if found.best_merit < _DOUBTFUL else clip
            for clip, found in zip(clips, evidence, strict=True)
        ]
        if clearest != clips:
            clips, evidence = clearest, retrieve(clearest)
        if len(fewer := _without_glimpses(clips, evidence)) < len(clips):
            clips, evidence = fewer, retrieve(fewer)
        while len(fewer := _merged(clips, evidence, only_spent=bool(sentences))) < len(clips):
            clips, evidence = fewer, retrieve(fewer)

        moments = []
        for clip, found in zip(clips, evidence, strict=True):
            frames = rows[list(clip.frames)]
            checked = frames[checked_frames(timeline.vectors[frames])]
            time_s = float(timeline.times_s[checked[0]])
            moments.append(Moment(pictures[checked[0]], timeline.vectors[checked], found, time_s))
        return clips, moments


def _clearest(
    clip: Clip, found: Evidence, timeline: Timeline, retrieve: Callable[[Sequence[Clip]], list[Evidence]]
) -> Clip:
    """The clip, or another view of the same thing within its time, about which more can safely be said."""
    vectors = timeline.vectors
    within = np.flatnonzero((clip.start_s <= timeline.times_s) & (timeline.times_s < clip.end_s))
    related = within[vectors[within] @ found.sight.frames[0] >= RELATED]
    others = np.setdiff1d(related, clip.frames)
    if not len(others):
        return clip
    views = [
        replace(clip, frames=tuple(related[vectors[related] @ vectors[row] >= SAME].tolist()))
        for row in others[:: -(-len(others) // _OTHER_VIEWS)]
    ]
    merits = [found.best_merit, *(each.best_merit for each in retrieve(views))]
    return [clip, *views][int(np.argmax(merits))]


def _without_glimpses(clips: list[Clip], evidence: Sequence[Evidence]) -> list[Clip]:
    """The clips that remain take over the time of those that are left out."""
    kept = [
        clip
        for clip, found in zip(clips, evidence, strict=True)
        if clip.end_s - clip.start_s >= _GLIMPSE_S or found.best_merit >= _GLIMPSE_MERIT
    ] or clips
    edges_s = [clips[0].start_s, *(clip.start_s for clip in kept[1:]), clips[-1].end_s]
    return [Clip(*span, clip.frames) for span, clip in zip(pairwise(edges_s), kept, strict=True)]


def _merged(clips: Sequence[Clip], evidence: Sequence[Evidence], *, only_spent: bool) -> list[Clip]:
    merged, told, said = [clips[0]], evidence[0].rows[:_BEST], {evidence[0].chosen.row}
    for clip, found in zip(clips[1:], evidence[1:], strict=True):
        best = found.rows[:_BEST]
        if found.chosen.row in said or found.chosen.merit < found.best_merit - _SPENT:
            merged[-1] = replace(merged[-1], end_s=clip.end_s)
        elif not only_spent and best[0] in told and told[0] in best:
            merged[-1] = Clip(merged[-1].start_s, clip.end_s, merged[-1].frames + clip.frames)
        else:
            merged.append(clip)
            told = best
            said.add(found.chosen.row)
    return merged
