"""From clips to the story that `writer=retrieve` tells, and the plain ways of choosing clips."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector, most_sentences
from storyreel_models.retrieval.assignment import NEAREST, assign
from storyreel_models.retrieval.index import Rows, VectorIndex
from storyreel_models.stretches import SAME, centre_of, cut, standouts
from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import Vectors
from storyreel_train.datasets.timed import TimedSentence
from storyreel_train.scoring import tokenise
from storyreel_train.video.footage import Footage
from storyreel_train.video.material import Material

_SEARCHED = 8 * NEAREST


class Teller:
    def __init__(self, matcher: Matcher, material: Material) -> None:
        self._matcher, self._pool = matcher, material.pool
        self._index = VectorIndex.build(matcher.sentences(material.pool_inputs))

    def tell(self, stories: Sequence[Sequence[Vectors]], *, knn: bool = True) -> list[list[str]]:
        """A sentence for each clip of each story. With `knn`, none comes twice in a story."""
        queries = self._matcher.stories(stories)
        ends = np.cumsum([len(story) for story in stories])[:-1]
        found = (np.split(each, ends) for each in (queries, *self._index.search(queries, _SEARCHED)))
        chosen = [
            assign(partial(self._nearest, asked, scores, rows)) if knn else rows[:, 0]
            for asked, scores, rows in zip(*found, strict=True)
        ]
        return [[self._pool[row] for row in rows] for rows in chosen]

    def _nearest(self, queries: Vectors, scores: Vectors, rows: Rows, count: int) -> tuple[Vectors, Rows]:
        return (
            self._index.search(queries, count) if count > _SEARCHED else (scores[:, :count], rows[:, :count])
        )


def references_of(footage: Footage) -> list[str]:
    return [tokenise(story.text) for story in footage.stories]


def clips_at(selector: ClipSelector, footage: Footage, shares: Sequence[float]) -> list[Clip]:
    """Clips of half the Narrator's longest, at ascending shares of the video's length."""
    timeline, length_s = footage.timeline, selector.narrator.config.longest_s / 2
    rows = np.searchsorted(timeline.edges_s[1:-1], np.asarray(shares) * timeline.duration_s)
    return [selector.around(timeline, row, length_s) for row in rows.tolist()]


def uniform_clips(selector: ClipSelector, footage: Footage, count: int) -> list[Clip]:
    return clips_at(selector, footage, [(n + 0.5) / count for n in range(count)])


def merged_clips(timeline: Timeline, *, keeping_odd: bool) -> list[Clip]:
    """Going without a Narrator: gate, merge, and tell each stretch from its most central frames."""
    vectors, edges_s, clips = timeline.vectors, timeline.edges_s.tolist(), []
    count = most_sentences(timeline.duration_s)
    odd = standouts(timeline, count) if keeping_odd else []
    for stretch in cut(timeline, count, odd, exactly=False):
        centre = vectors[centre_of(vectors, stretch)]
        frames = tuple(row for row in stretch if vectors[row] @ centre >= SAME)
        clips.append(Clip(edges_s[stretch.start], edges_s[stretch.stop], frames))
    return clips


def pseudo_gt_clips(footage: Footage) -> list[Clip]:
    """The clips of the person whose choice overlaps most with the others'."""
    return footage.clips(max(footage.stories, key=lambda story: overlap(story.sentences, footage)))


def overlap(spans: Sequence[Clip | TimedSentence], footage: Footage) -> float:
    """The intersection over union with each person's clips, in time, as a mean over the people."""
    everyone = [spans, *(story.sentences for story in footage.stories)]
    edges_s = np.unique([(span.start_s, span.end_s) for each in everyone for span in each])
    middles_s, lengths_s = (edges_s[:-1] + edges_s[1:]) / 2, np.diff(edges_s)
    ours, *theirs = (
        np.any([(span.start_s < middles_s) & (middles_s < span.end_s) for span in each], axis=0)
        for each in everyone
    )
    return float(
        np.mean([lengths_s @ (ours & each) / max(lengths_s @ (ours | each), 1e-9) for each in theirs])
    )
