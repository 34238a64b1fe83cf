"""Videos of other lengths and kinds, made from the reference video. A little is encoded, then repeated."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc

from benchmarks.reference_video import DURATION_S, FPS, HEIGHT
from storyreel_models.media.timecode import timecode


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str
    options: dict[str, str]
    height: int
    megabits_a_second: int
    keyframe_every_s: int
    scenes: int = 5
    """Each runs from one keyframe to the next, and is from another part of the reference."""
    is_hlg: bool = False


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    length_s: int
    encoding: Encoding | None = None
    """None keeps the reference's own."""
    container: str = "mp4"

    @property
    def title(self) -> str:
        return f"{timecode(self.length_s)} of {self.name}"

    @property
    def is_4k(self) -> bool:
        return self.encoding is not None and self.encoding.height > HEIGHT


# The fastest presets, with the tools that make a file costly to decode turned back on.
_H264 = {"preset": "ultrafast", "x264-params": "cabac=1:8x8dct=1:deblock=0,0:bframes=3"}
_HEVC = {"preset": "ultrafast", "x265-params": "log-level=none:open-gop=0:sao=1"}
_VP9 = {"deadline": "realtime", "cpu-used": "8"}

LENGTHS = tuple(Variant("1080p H.264", length_s) for length_s in (10, 180, DURATION_S, 7200))
CLIPS = tuple(Variant("clip", length_s) for length_s in range(10, 15))
KINDS = (
    Variant("360p H.264", 180, Encoding("libx264", _H264, 360, 1, 1)),
    Variant("4K HEVC, 10-bit HLG", 180, Encoding("libx265", _HEVC, 2160, 25, 1, is_hlg=True)),
    Variant("1080p VP9", 180, Encoding("libvpx-vp9", _VP9, HEIGHT, 4, 2), "webm"),
    Variant("1080p H.264, a keyframe in 10 s", 180, Encoding("libx264", _H264, HEIGHT, 8, 10)),
    Variant("1080p H.264, a keyframe in 10 s", DURATION_S, Encoding("libx264", _H264, HEIGHT, 8, 10)),
    Variant("1080p H.264, one keyframe", 60, Encoding("libx264", _H264, HEIGHT, 8, 60, scenes=1)),
    Variant("1080p H.264 in MPEG-TS", DURATION_S, container="mpegts"),
)


def build_variant(variant: Variant, reference: Path, folder: Path) -> Path:
    """Unless it is in the folder already."""
    stem = "-".join(variant.name.replace(",", "").split())
    path = folder / f"{stem}-{variant.length_s}s.{variant.container}"
    if path.exists():
        return path
    unfinished, source = path.with_suffix(".part"), reference
    if variant.encoding and not (source := folder / f"{stem}-scenes.mp4").exists():
        _encode(variant.encoding, reference, unfinished)
        unfinished.replace(source)
    _repeat(source, unfinished, variant)
    return unfinished.replace(path)


def scenes(video: Path, count: int, frames_each: int) -> Iterator[av.VideoFrame]:
    """Runs of frames from evenly spaced places."""
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for number in range(count):
            container.seek((stream.duration or 0) * (2 * number + 1) // (2 * count), stream=stream)
            yield from itertools.islice(container.decode(stream), frames_each)


def _encode(encoding: Encoding, reference: Path, path: Path) -> None:
    frames_each = encoding.keyframe_every_s * FPS
    with av.open(path, "w", format="mp4") as container:
        stream = container.add_stream(encoding.codec, rate=FPS, options=encoding.options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_type = encoding.height * 16 // 9, encoding.height, "FRAME"
        codec.bit_rate, codec.gop_size = encoding.megabits_a_second * 10**6, frames_each
        if encoding.is_hlg:
            codec.pix_fmt, codec.color_trc = "yuv420p10le", ColorTrc.ARIB_STD_B67
            codec.color_primaries, codec.colorspace = ColorPrimaries.BT2020, Colorspace.BT2020
        for number, frame in enumerate(scenes(reference, encoding.scenes, frames_each)):
            # Or the encoder would put its keyframes where the reference has them.
            frame.pict_type = PictureType.NONE
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _repeat(video: Path, path: Path, variant: Variant) -> None:
    """Copies the packets, so it takes no longer than writing the file."""
    with av.open(video) as source, av.open(path, "w", format=variant.container) as target:
        stream = source.streams.video[0]
        copy = target.add_stream_from_template(stream)
        for offset in itertools.count(0, stream.duration or 0):
            source.seek(0)
            for packet in source.demux(stream):
                if packet.pts is None or packet.dts is None:
                    continue
                packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                if packet.pts * (stream.time_base or 0) >= variant.length_s:
                    return
                target.mux(packet)
