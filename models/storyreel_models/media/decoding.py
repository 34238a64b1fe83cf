"""Decoding the frames that are wanted, and as few others as possible."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import av
from av.stream import Discard
from av.video.reformatter import VideoReformatter

from storyreel_models.media.container import MAX_VIDEO_PIXELS, READ_ERRORS, Clock, Source, stamp
from storyreel_models.media.picture import MAX_SHORT_SIDE, Picture
from storyreel_models.media.rendering import render
from storyreel_models.media.survey import Keyframe

MAX_OVERRUN_S = 30.0
"""How far past its last time a run looks for a frame that decodes."""

_SAME_TIME_S = 0.002
_RUN_UP_BYTES = 65_536
_MAX_PIXEL_ASPECT = 5

Packets = Iterator["av.Packet[av.VideoStream]"]


@dataclass(frozen=True, slots=True)
class Frame:
    time_s: float
    picture: Picture


@dataclass(frozen=True, slots=True)
class Run:
    """Ascending times that are reached from one keyframe."""

    keyframe: Keyframe
    times_s: list[float]

    @property
    def is_keyframe_alone(self) -> bool:
        return self.times_s == [self.keyframe.time_s]


class Decoder:
    """Serves one thread at a time. `on_damage` is told each second of the video at which decoding fails."""

    def __init__(
        self, source: Source, threads: int, on_damage: Callable[[int], None], *, keyframes_only: bool
    ) -> None:
        self._source = source
        self._on_damage = on_damage
        for stream in source.container.streams:
            stream.discard = Discard.default if stream.index == source.stream.index else Discard.all
        self._scaler = VideoReformatter()
        self._codec = source.stream.codec_context
        self._codec.thread_type = "AUTO"
        self._codec.thread_count = threads
        self._codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        # Scaling down hides the blocks' edges as well as this filter does, if no frame is built from them.
        if keyframes_only and min(source.stream.width, source.stream.height) >= 2 * MAX_SHORT_SIDE:
            self._codec.options["skip_loop_filter"] = "all"
        # The container's word on the pixels' shape overrides the codec's, which may change along the way.
        stated = source.stream.sample_aspect_ratio
        self._container_aspect = stated if stated != self._codec.sample_aspect_ratio else None

    def frames(self, run: Run) -> Iterator[Frame]:
        """The frame on show at each time, once each. Gives fewer, or none, where the file is damaged."""
        try:
            alone = self._keyframe_alone(run.keyframe) if run.is_keyframe_alone else None
            for frame in [alone] if alone else self._on_show(run):
                yield Frame(max(self._time_s(frame), 0), render(frame, self._pixel_aspect(), self._scaler))
        except READ_ERRORS:
            self._report_damage(run.times_s[0])

    def _pixel_aspect(self) -> float:
        aspect = float(self._container_aspect or self._codec.sample_aspect_ratio or 1)
        return aspect if 1 / _MAX_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT else 1

    def _keyframe_alone(self, keyframe: Keyframe) -> av.VideoFrame | None:
        """None if one packet is not a whole picture: a single field, or the start of a gradual refresh."""
        self._codec.skip_frame = "DEFAULT"
        with suppress(av.FFmpegError):
            for packet in islice(self._packets_from(keyframe), 1):
                for frame in self._codec.decode(packet) + self._codec.decode(None):
                    if frame.key_frame and not (frame.interlaced_frame or frame.is_corrupt):
                        return frame
        return None

    def _on_show(self, run: Run) -> Iterator[av.VideoFrame]:
        served = 0
        previous = given = None
        for frame in self._decode_through(run):
            passed = bisect_left(run.times_s, self._time_s(frame) - _SAME_TIME_S)
            if passed > served:
                served = passed
                if (shown := previous or frame) is not given:
                    yield (given := shown)
                if served == len(run.times_s):
                    return
            previous = frame
        if previous is not None and previous is not given:
            yield previous

    def _decode_through(self, run: Run) -> Iterator[av.VideoFrame]:
        time_s = latest_s = run.keyframe.time_s
        for packet in self._packets_from(run.keyframe):
            time_s = self._time_s(packet)
            latest_s = max(latest_s, time_s)
            # A frame that no other is built from is skipped if a later one is shown by the next wanted time.
            upcoming = bisect_left(run.times_s, time_s - _SAME_TIME_S)
            replaced = upcoming < len(run.times_s) and time_s < latest_s <= run.times_s[upcoming]
            self._codec.skip_frame = "NONREF" if replaced else "DEFAULT"
            yield from self._decode(packet, time_s)
            if time_s > run.times_s[-1] + MAX_OVERRUN_S:
                break
        yield from self._decode(None, time_s)

    def _decode(self, packet: "av.Packet[av.VideoStream] | None", time_s: float) -> list[av.VideoFrame]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._report_damage(time_s)
            return []
        if any(frame.is_corrupt for frame in frames):
            self._report_damage(time_s)
        return [frame for frame in frames if frame.pts is not None]

    def _report_damage(self, time_s: float) -> None:
        # A recording started mid-stream begins with frames that cannot be decoded, yet is not damaged.
        if time_s >= 1:
            self._on_damage(int(time_s))

    def _time_s(self, timed: "av.VideoFrame | av.Packet[av.VideoStream]") -> float:
        return (timed.pts or 0) * self._source.tick_s

    def _packets_from(self, keyframe: Keyframe) -> Packets:
        """With their stamps moved to the player's clock, which the decoder hands on to the frames."""
        seek = self._seek_by_offset if self._source.is_broadcast else self._seek_by_time
        clock = Clock(self._source, keyframe.time_s)
        for packet in seek(keyframe):
            packet.pts = round(clock.time_s(packet) / self._source.tick_s)
            yield packet

    def _seek_by_offset(self, keyframe: Keyframe) -> Packets:
        # The parser needs a run-up to find where frames begin.
        self._source.container.seek(
            max(keyframe.offset_bytes - _RUN_UP_BYTES, 0), unsupported_byte_offset=True
        )
        return dropwhile(lambda packet: (packet.pos or 0) < keyframe.offset_bytes, self._source.packets())

    def _seek_by_time(self, keyframe: Keyframe) -> Packets:
        """A seek can land early, or late: then it is tried again from further back."""

        def is_early(packet: "av.Packet[av.VideoStream]") -> bool:
            reached = packet.is_keyframe and (stamp(packet) or 0) >= keyframe.stamp
            return not reached and packet.pos != keyframe.offset_bytes

        for back_s in (0, 2, MAX_OVERRUN_S):
            ticks = keyframe.stamp - round(back_s / self._source.tick_s)
            self._source.container.seek(ticks, stream=self._source.stream)
            packets = dropwhile(is_early, self._source.packets())
            first = next(packets, None)
            if first and (first.pos == keyframe.offset_bytes or stamp(first) == keyframe.stamp):
                break
        return chain([first] if first else [], packets)
