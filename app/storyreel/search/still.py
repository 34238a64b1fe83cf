"""One frame of a video. A decoder's process imports this, so it imports nothing of the service."""

from functools import partial

from storyreel_models.media.reading import MediaReader
from storyreel_models.media.video import Video
from storyreel_models.story import MediaFile, Progress, ignore_progress

_HAIR_S = 0.001


def read_still(reader: MediaReader, file: MediaFile, time_s: float) -> bytes:
    """The frame nearest to that time, as a thumbnail's JPEG."""
    return reader.each(partial(_decode, time_s), [file], ignore_progress)[0]


def _decode(time_s: float, file: MediaFile, progress: Progress) -> bytes:
    progress(0)
    with Video(file) as video:
        # Asked for alone, it would give way to a keyframe near it, which may lie across a cut.
        frames = video.frames_at([time_s - _HAIR_S, time_s, time_s + _HAIR_S])
        return min(frames, key=lambda frame: abs(frame.time_s - time_s)).picture.jpeg
