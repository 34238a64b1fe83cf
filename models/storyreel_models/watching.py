"""A video as the backbone sees it: frames from all along it, and more where those hint at a brief moment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from storyreel_models.backbone import PictureEmbedder, whole
from storyreel_models.errors import UnreadableMediaError
from storyreel_models.media.reading import MediaReader, SampledVideo
from storyreel_models.media.video import Frame
from storyreel_models.narration import most_sentences
from storyreel_models.story import MediaFile, Progress, part_of
from storyreel_models.stretches import standouts
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors

_CLOSER_S = 2.5
_SLACK_S = 1.0
"""Between frames seconds apart, a moment may be this much longer than it seems."""
_FAR_ENOUGH_S = 1.8
"""From the frames that there are, for another to be worth taking."""


@dataclass(frozen=True)
class Watched:
    video: SampledVideo
    features: Vectors
    """For each of its frames."""

    @cached_property
    def timeline(self) -> Timeline:
        times_s = np.array([frame.time_s for frame in self.video.frames])
        return Timeline(times_s, whole(self.features), self.video.duration_s)

    def only(self, rows: NDArray[np.int64]) -> "Watched":
        return Watched(
            replace(self.video, frames=[self.video.frames[row] for row in rows]), self.features[rows]
        )


def watch(file: MediaFile, reader: MediaReader, backbone: PictureEmbedder, progress: Progress) -> Watched:
    def features(frames: list[Frame], start: float, end: float) -> Vectors:
        return backbone.features([frame.picture.pixels for frame in frames], part_of(progress, start, end))

    video = reader.video(file, part_of(progress, 0, 0.3))
    first = Watched(video, features(video.frames, 0.3, 0.9))
    if not (closer := _closer_frames(file, reader, first.timeline, part_of(progress, 0.9, 0.93))):
        return first
    frames = video.frames + closer
    both = Watched(replace(video, frames=frames), np.concatenate([first.features, features(closer, 0.93, 1)]))
    return both.only(np.argsort([frame.time_s for frame in frames]))


def _closer_frames(file: MediaFile, reader: MediaReader, seen: Timeline, progress: Progress) -> list[Frame]:
    if not (times_s := _hinted_times(seen)):
        return []
    try:
        found = reader.frames_near(file, times_s, progress)
    except UnreadableMediaError:  # Damage at these times is no reason to lose what has been seen.
        return []
    return [frame for frame in found if frame.time_s not in seen.times_s]


def _hinted_times(timeline: Timeline) -> list[float]:
    """On both sides of each odd frame that has no near neighbours. It may be a moment, or a passing blur."""
    odd = standouts(timeline, most_sentences(timeline.duration_s), _SLACK_S)
    lone_s = timeline.times_s[[shot.start for shot in odd if len(shot) == 1]]
    around_s = np.add.outer(lone_s, [-_CLOSER_S, _CLOSER_S]).ravel()
    return sorted(
        time_s
        for time_s in around_s.tolist()
        if 0 <= time_s < timeline.duration_s and np.abs(timeline.times_s - time_s).min() > _FAR_ENOUGH_S
    )
