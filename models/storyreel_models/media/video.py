"""A video file, read at the times that are asked for."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Self

from storyreel_models.errors import UnreadableMediaError
from storyreel_models.media.capture_time import video_capture_time
from storyreel_models.media.container import open_source
from storyreel_models.media.decoder_pool import DecoderPool
from storyreel_models.media.decoding import Frame, Run
from storyreel_models.media.photos import is_photo
from storyreel_models.media.survey import Keyframe, Survey, check_duration, no_frames, survey
from storyreel_models.media.timecode import timecode
from storyreel_models.story import MediaFile

__all__ = ["Frame", "Video"]

MAX_SNAP_S = 0.5
"""A keyframe this near to a wanted time stands in for it."""


class Video:
    """Opening reads the header only, and refuses what is not a video or is past a limit."""

    def __init__(self, file: MediaFile) -> None:
        if is_photo(file):
            raise UnreadableMediaError(f"{file.name} is a photo, not a video. Send it as a photo.")
        with open_source(file) as source:
            check_duration(source, file.name)
            self.captured_at = video_capture_time({**source.stream.metadata, **source.container.metadata})
        self._file = file
        self.name = file.name
        self._readings = ExitStack()
        self._has_frames = False
        self._damaged_s: set[int] = set()
        self._decoders = self._readings.enter_context(closing(DecoderPool(file, self._damaged_s.add)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._readings.close()

    @property
    def duration_s(self) -> float:
        """The length of what the file holds, whatever its header says."""
        return self._survey.duration_s

    @property
    def keyframes(self) -> Sequence[Keyframe]:
        """The frames that are cheap to reach, in time order."""
        return self._survey.keyframes

    @property
    def warnings(self) -> tuple[str, ...]:
        """Final once the frames are read."""
        warnings = []
        if promised_s := self._survey.promised_s:
            warnings.append(
                f"{self.name} seems to be cut off: only the first {timecode(self.duration_s)} "
                f"of {timecode(promised_s)} could be read."
            )
        if self._damaged_s:
            first, last = timecode(min(self._damaged_s)), timecode(max(self._damaged_s))
            where = f"at {first}" if first == last else f"between {first} and {last}"
            warnings.append(f"{self.name} is damaged {where}. What could not be read there is left out.")
        return tuple(warnings)

    def frames_at(self, times_s: Sequence[float]) -> Iterator[Frame]:
        """The frame on show at each of these ascending times, or a keyframe within half a second of it.

        No frame is given twice, so there may be fewer frames than times. Where a time cannot be decoded,
        the next frame that can stands in.
        """
        runs = _plan(times_s, self.keyframes)
        latest_s = -math.inf
        for frame in self._readings.enter_context(closing(self._decoders.frames(runs))):
            if frame.time_s > latest_s:
                self._has_frames, latest_s = True, frame.time_s
                yield frame
        if runs and not self._has_frames:
            raise no_frames(self.name)

    @cached_property
    def _survey(self) -> Survey:
        with open_source(self._file) as source:
            return survey(source, self.name)


def _plan(times_s: Sequence[float], keyframes: Sequence[Keyframe]) -> list[Run]:
    starts_s = [keyframe.time_s for keyframe in keyframes]
    bounded_s = [-math.inf, *times_s, math.inf]
    runs: list[Run] = []
    for before_s, time_s, after_s in zip(bounded_s, bounded_s[1:], bounded_s[2:], strict=False):
        # Less than half-way to either neighbour, so that no two times take the same keyframe.
        earliest_s = max(time_s - MAX_SNAP_S, (before_s + time_s) / 2, -0.001)
        latest_s = min(time_s + MAX_SNAP_S, (time_s + after_s) / 2)
        following = bisect_right(starts_s, time_s)
        near_s = [s for s in starts_s[max(following - 1, 0) : following + 1] if earliest_s <= s < latest_s]
        wanted_s = min((abs(s - time_s), s) for s in near_s)[1] if near_s else time_s
        keyframe = keyframes[max(bisect_right(starts_s, wanted_s) - 1, 0)]
        if not runs or runs[-1].keyframe is not keyframe:
            runs.append(Run(keyframe, []))
        runs[-1].times_s.append(wanted_s)
    return runs
