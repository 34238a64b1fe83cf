"""Which clips of a video get a sentence."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from storyreel_models.matching import Matcher
from storyreel_models.nets.checkpoint import load_network, save_network
from storyreel_models.nets.narrator import Mask, Narrator, NarratorConfig, candidates
from storyreel_models.story import MAX_SENTENCES
from storyreel_models.stretches import CUES, SAME, centre_of, cues, cut, standouts, widened
from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import Vectors

_CONTENT_WEIGHT = 0.1
"""Beside the cues, which hold for any subject, what a frame shows counts for little."""


def most_sentences(duration_s: float) -> int:
    """5 for 20 seconds, 9 for 3 minutes, 14 for 12 minutes and 28 for 2 hours."""
    return min(max(round(9 * (duration_s / 180) ** 0.31), 1), 30)


def input_size(frame_size: int, *, framed: bool) -> int:
    return frame_size + CUES if framed else frame_size


@dataclass(frozen=True, slots=True)
class View:
    """All that the Narrator is shown of one video."""

    timeline: Timeline
    frames: Vectors
    """What the gate compares."""
    inputs: Vectors
    sentences: int | None
    """As asked for."""
    stretches: list[range] = field(default_factory=list)
    """What a framed Narrator chooses among."""
    standouts: list[range] = field(default_factory=list)
    """Told whatever it decides: word overlap would never pay for a brief, odd moment."""

    @property
    def count(self) -> int:
        return self.sentences or most_sentences(self.timeline.duration_s)

    def stands_out(self, stretch: range) -> bool:
        return any(stretch.start == moment.start for moment in self.standouts)


@dataclass(frozen=True, slots=True)
class Decisions:
    """One value a frame."""

    importance: Vectors
    picked: Mask
    lengths_s: Vectors


class ClipSelector:
    def __init__(self, narrator: Narrator, matcher: Matcher) -> None:
        self.narrator, self.matcher = narrator, matcher

    @classmethod
    def load(cls, bundle_folder: Path, matcher: Matcher) -> "ClipSelector":
        return cls(load_network(bundle_folder, "narrator", NarratorConfig, Narrator), matcher)

    def save(self, bundle_folder: Path) -> None:
        save_network(bundle_folder, "narrator", self.narrator.config, self.narrator)

    def select(self, timeline: Timeline, sentences: int | None = None) -> list[Clip]:
        """At least one clip, in order. Those of a framed Narrator cover the video and do not overlap."""
        view = self.view(timeline, sentences)
        return self.clips(view, self.decide(view))

    def view(self, timeline: Timeline, sentences: int | None = None) -> View:
        config = self.narrator.config
        frames = timeline.vectors if config.raw_features else self.matcher.frames(timeline.vectors)
        view = View(timeline, frames, frames, sentences)
        if not config.framed:
            return view
        kept = standouts(timeline, view.count)
        stretches = cut(timeline, view.count, kept, exactly=bool(sentences))
        inputs = np.hstack([_CONTENT_WEIGHT * frames, cues(timeline, stretches)])
        return View(timeline, frames, inputs, sentences, stretches, kept)

    @torch.no_grad()
    def decide(self, view: View) -> Decisions:
        """As outside training (eq. 7)."""
        importance, lengths_s = (each.numpy() for each in self.narrator(torch.from_numpy(view.inputs)))
        wanted = importance > self.narrator.config.threshold
        picked = wanted & candidates(view.frames, wanted, self.narrator.config.gate)
        return Decisions(importance, picked, lengths_s)

    def clips(self, view: View, decisions: Decisions) -> list[Clip]:
        return self._covering(view, decisions) if view.stretches else self._free(view, decisions)

    def around(self, timeline: Timeline, row: int, length_s: float) -> Clip:
        """The clip centred on a frame. A framed Narrator's is told only from the frames that are like it."""
        offsets_s = timeline.times_s - timeline.times_s[row]
        rows = np.flatnonzero(np.abs(offsets_s) <= max(length_s, 0) / 2)
        if self.narrator.config.framed:
            rows = rows[(timeline.vectors[rows] @ timeline.vectors[row] >= SAME) | (rows == row)]
        start_s, end_s = timeline.edges_s[[rows[0], rows[-1] + 1]].tolist()
        return Clip(start_s, end_s, tuple(rows.tolist()))

    def _free(self, view: View, decisions: Decisions) -> list[Clip]:
        """As in the paper: a clip at each pick."""
        ranked = np.argsort(-decisions.importance, kind="stable")
        rows = ranked[decisions.picked[ranked]][: view.sentences or MAX_SENTENCES].tolist() or [ranked[0]]
        return [self.around(view.timeline, row, decisions.lengths_s[row]) for row in sorted(rows)]

    def _covering(self, view: View, decisions: Decisions) -> list[Clip]:
        """Each told stretch gives a clip, whose span takes in the untold ones beside it."""
        timeline, told = view.timeline, _told(view, decisions)
        edges_s, clips = timeline.edges_s.tolist(), []
        for (stretch, row), span in zip(told.items(), widened(timeline.vectors, list(told)), strict=True):
            near = self.around(timeline, row, decisions.lengths_s[row]).frames
            frames = tuple(n for n in near if n in span)
            clips.append(Clip(edges_s[span.start], edges_s[span.stop], frames, view.stands_out(stretch)))
        return clips


def _told(view: View, decisions: Decisions) -> dict[range, int]:
    """The stretches that get a sentence, in order, each with the frame that it is told from."""
    vectors = view.timeline.vectors
    worth = np.where(decisions.picked, decisions.importance, 0)
    told: dict[range, int] = {}
    for stretch in view.stretches:
        picked = worth[stretch].any()
        row = stretch[int(worth[stretch].argmax())] if picked else centre_of(vectors, stretch)
        known = told and vectors[row] @ vectors[next(reversed(told.values()))] >= SAME
        if picked or not known or view.sentences or view.stands_out(stretch):
            told[stretch] = row
    return told
