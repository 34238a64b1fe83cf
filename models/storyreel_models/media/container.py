"""Opening a video file safely, and reading its packets on a player's clock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from typing import cast

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from storyreel_models.errors import MediaLimitError, UnreadableMediaError
from storyreel_models.story import MediaFile

MAX_VIDEO_PIXELS = 40_000_000

READ_ERRORS = (av.FFmpegError, OSError)
"""A damaged file can also send FFmpeg to an offset that the system refuses."""

MAX_CLOCK_STEP_S = 10.0
"""In a broadcast stream, a longer step is a join of two recordings and not a pause."""

# Real containers only, and no protocol: FFmpeg would follow a playlist into other files.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,rm,ivf,h264,hevc,mpegvideo",
    "protocol_whitelist": "none",
}
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


class Source:
    """An open file's main picture stream."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.container = container
        self.stream = stream
        self.tick_s = float(stream.time_base or 1 / av.time_base)
        self.frame_s = float(1 / (stream.guessed_rate or 25))
        self.is_broadcast = bool(Flags(container.format.flags) & (Flags.ts_discont | Flags.no_timestamps))
        """MPEG-TS and its kin have no index, and a clock that may jump, wrap or be missing."""
        self.origin_s = (container.start_time or 0) / av.time_base
        self.reached_s = 0.0
        """The latest time in any stream that `packets` has passed: sound may go on after the picture."""

    def packets(self) -> Iterator["av.Packet[av.VideoStream]"]:
        """From the present position to the end, or to where the file can no longer be read."""
        # PyAV raises IndexError after the last packet if a new stream turned up on the way.
        with suppress(*READ_ERRORS, IndexError):
            for packet in self.container.demux():
                if packet.pts is not None:
                    self.reached_s = max(
                        self.reached_s, packet.pts * float(packet.time_base or 0) - self.origin_s
                    )
                if packet.size and packet.stream_index == self.stream.index:
                    yield cast("av.Packet[av.VideoStream]", packet)


class Clock:
    """Gives consecutive packets their times as a player shows them."""

    def __init__(self, source: Source, first_time_s: float) -> None:
        self._source = source
        self._offset_s = None if source.is_broadcast else -source.origin_s
        self._expected_s = first_time_s

    def time_s(self, packet: "av.Packet[av.VideoStream]") -> float:
        time_s = self._expected_s
        if (ticks := stamp(packet)) is not None:
            stamp_s = ticks * self._source.tick_s
            if self._offset_s is None or self._has_jumped(stamp_s + self._offset_s - time_s, packet):
                self._offset_s = time_s - stamp_s
            time_s = stamp_s + self._offset_s
        self._expected_s = max(self._expected_s, time_s + self.length_s(packet))
        return time_s

    def length_s(self, packet: "av.Packet[av.VideoStream]") -> float:
        return max(packet.duration or 0, 0) * self._source.tick_s or self._source.frame_s

    def _has_jumped(self, step_s: float, packet: "av.Packet[av.VideoStream]") -> bool:
        # Reordered frames step back a little, but a keyframe never does.
        back_s = self._source.frame_s if packet.is_keyframe else MAX_CLOCK_STEP_S
        return self._source.is_broadcast and not -back_s <= step_s <= MAX_CLOCK_STEP_S


def stamp(packet: "av.Packet[av.VideoStream]") -> int | None:
    """When the packet is shown, in ticks. AVI knows only when it is decoded."""
    return packet.dts if packet.pts is None else packet.pts


@contextmanager
def open_source(file: MediaFile) -> Iterator[Source]:
    with FileIO(file.path) as raw:
        raw.name = ""  # FFmpeg would take the extension as a hint.
        try:
            container = av.open(raw, "r", container_options=_OPTIONS, metadata_errors="replace")
        except READ_ERRORS as error:
            raw.seek(0)
            raise UnreadableMediaError(f"{file.name} {_why_unopened(raw.read(12))}") from error
        with container:
            yield Source(container, _main_stream(container, file.name))


def _why_unopened(head: bytes) -> str:
    if not head:
        return "is empty. Copy it again from its source."
    if head[4:8] == b"ftyp":
        return "is damaged or cut off: its index cannot be read. Copy it again from its source."
    return "is not a video file. Send MP4, MOV, WebM, MKV, AVI or the like."


def _main_stream(container: InputContainer, name: str) -> av.VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & _STILLS]
    if not moving:
        cause = "has sound but no video" if container.streams.audio else "holds no video"
        raise UnreadableMediaError(f"{name} {cause}. Send a file with moving pictures.")
    known = [stream for stream in moving if stream.codec_context is not None]
    if not known:
        raise UnreadableMediaError(f"{name} uses a video codec that cannot be read. Save it as H.264.")
    main = max(known, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height))
    if main.width * main.height > MAX_VIDEO_PIXELS:
        raise MediaLimitError(
            f"{name} is {main.width} by {main.height} pixels, and the limit is "
            f"{MAX_VIDEO_PIXELS // 10**6} megapixels (8K). Send a smaller copy."
        )
    return main
