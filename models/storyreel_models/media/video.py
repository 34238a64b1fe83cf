"""A video file, read at the times that are asked for."""

import math
import os
from bisect import bisect_right
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property
from queue import SimpleQueue
from typing import Self

from storyreel_models.errors import UnreadableMediaError
from storyreel_models.media.capture_time import video_capture_time
from storyreel_models.media.container import open_source
from storyreel_models.media.decoding import Decoder, Frame, Run
from storyreel_models.media.photos import is_photo
from storyreel_models.media.survey import Keyframe, Survey, check_duration, no_frames, survey
from storyreel_models.media.timecode import timecode
from storyreel_models.story import MediaFile

__all__ = ["Frame", "Video"]

MAX_THREADS = 4
MAX_SNAP_S = 0.5
"""A keyframe this near to a wanted time stands in for it."""
MAX_BUFFERED_RUN = 16
"""Runs of more frames are not decoded side by side, since each would wait in memory for its turn."""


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
        threads = min(os.cpu_count() or 1, MAX_THREADS)
        apart = len(runs) >= 2 * threads and all(len(run.times_s) <= MAX_BUFFERED_RUN for run in runs)
        frames = (self._side_by_side if apart else self._one_by_one)(runs, threads)
        latest_s = -math.inf
        for frame in self._readings.enter_context(closing(frames)):
            if frame.time_s > latest_s:
                self._has_frames, latest_s = True, frame.time_s
                yield frame
        if runs and not self._has_frames:
            raise no_frames(self.name)

    @cached_property
    def _survey(self) -> Survey:
        with open_source(self._file) as source:
            return survey(source, self.name)

    def _one_by_one(self, runs: list[Run], threads: int) -> Generator[Frame, None, None]:
        """One decoder with several threads: best for long runs."""
        with open_source(self._file) as source:
            decoder = Decoder(source, threads, self._damaged_s.add)
            for run in runs:
                yield from decoder.frames(run)

    def _side_by_side(self, runs: list[Run], threads: int) -> Generator[Frame, None, None]:
        """A decoder for each thread: best for many short runs, as a keyframe keeps only one thread busy."""
        idle: SimpleQueue[Decoder] = SimpleQueue()

        def decode(run: Run) -> list[Frame]:
            decoder = idle.get()
            try:
                return list(decoder.frames(run))
            finally:
                idle.put(decoder)

        with ExitStack() as stack:
            for _ in range(threads):
                idle.put(Decoder(stack.enter_context(open_source(self._file)), 1, self._damaged_s.add))
            pool = ThreadPoolExecutor(threads, thread_name_prefix="decode")
            stack.callback(pool.shutdown, cancel_futures=True)
            pending: deque[Future[list[Frame]]] = deque()
            for run in runs:
                pending.append(pool.submit(decode, run))
                if len(pending) > 2 * threads:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()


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
