"""The reference video: 755 s of 1080p30 H.264 at 8 Mb/s with a keyframe a second, from any footage."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

DEFAULT_PATH = Path("build/reference.mp4")
DURATION_S = 755
"""The mean length in the Video Story set."""
FPS = 30
WIDTH, HEIGHT = 1920, 1080
KILOBITS_A_SECOND = 8000

PAN_PX = 64
GRAIN_LEVELS = 9
# The fastest preset, with the tools that make a camera's High profile costly to decode turned back on.
X264_OPTIONS = {
    "preset": "ultrafast",
    "x264-params": f"cabac=1:8x8dct=1:deblock=0,0:keyint={FPS}:min-keyint={FPS}:bitrate={KILOBITS_A_SECOND}"
    f":vbv-maxrate={KILOBITS_A_SECOND}:vbv-bufsize={KILOBITS_A_SECOND}",
}

Planes = tuple[NDArray[np.uint8], NDArray[np.uint8]]
"""Luma as (height, width), and both chroma planes as (2, height / 2, width / 2)."""


def build_reference_video(footage: Sequence[Path], path: Path, duration_s: int = DURATION_S) -> None:
    """Plays the footage in order, and again if it is too short.

    Enlarged or still footage would compress to almost nothing and decode too easily, so the picture
    pans under moving grain, and the whole bit rate goes into data that a decoder must work through.
    """
    random = np.random.default_rng(0)
    grain = random.integers(GRAIN_LEVELS, size=(HEIGHT + PAN_PX, WIDTH + PAN_PX), dtype=np.uint8)
    pictures = (picture for source in itertools.cycle(footage) for picture in _pictures(source))
    frames = track(range(duration_s * FPS), "Building the reference video", console=Console(stderr=True))
    unfinished = path.with_suffix(".part")
    with av.open(unfinished, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=FPS, options=X264_OPTIONS)
        stream.width, stream.height, stream.thread_type = WIDTH, HEIGHT, "FRAME"
        for index, (luma, chroma) in zip(frames, pictures, strict=False):
            pan = abs(index % PAN_PX - PAN_PX // 2)
            grainy = _window(luma, 2 * pan) + _window(grain, int(random.integers(PAN_PX)))
            colour = chroma[:, pan : pan + HEIGHT // 2, pan : pan + WIDTH // 2]
            pixels = np.concatenate([grainy, colour], axis=None).reshape(-1, WIDTH)
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(pixels, format="yuv420p")))
        container.mux(stream.encode())
    unfinished.replace(path)


def inputs_folder(reference: Path) -> Path:
    """For the other inputs, which are made from it."""
    folder = reference.with_name(f"{reference.stem}-inputs")
    folder.mkdir(exist_ok=True)
    return folder


def _window(plane: NDArray[np.uint8], offset: int) -> NDArray[np.uint8]:
    return plane[offset : offset + HEIGHT, offset : offset + WIDTH]


def _pictures(source: Path) -> Iterator[Planes]:
    """What a player shows at each tick of the reference's frame rate."""
    ticks = 0
    with av.open(source) as container:
        frames = container.decode(video=0)
        shown = first = next(frames)
        for upcoming in frames:
            if (repeats := round((upcoming.time - first.time) * FPS) - ticks) > 0:
                yield from itertools.repeat(_enlarged(shown), repeats)
                ticks += repeats
            shown = upcoming
        yield _enlarged(shown)


def _enlarged(frame: av.VideoFrame) -> Planes:
    """With room to pan, and with room in the luma to add grain without overflow."""
    width, height = WIDTH + PAN_PX, HEIGHT + PAN_PX
    pixels = np.asarray(frame.reformat(width, height, "yuv420p").to_ndarray(), dtype=np.uint8)
    return np.minimum(pixels[:height], 256 - GRAIN_LEVELS), pixels[height:].reshape(2, height // 2, -1)
