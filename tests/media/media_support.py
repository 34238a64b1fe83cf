"""Small videos, written with PyAV, whose frames say which they are."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
from PIL import Image

from storyreel_models.media.sampling import sample_frames
from storyreel_models.media.video import Video
from storyreel_models.story import MediaFile

WIDTH, HEIGHT = 160, 96
RATE = 25
BITS = 10

_SETTINGS = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12"},
    "mpeg2video": {"qmax": "3", "bf": "2"},
}


def media(path):
    return MediaFile(path, path.name)


def scene(seed):
    """Coloured blocks, unlike those of any other seed."""
    blocks = np.random.default_rng(seed).integers(30, 226, (HEIGHT // 8, WIDTH // 8, 3), dtype=np.uint8)
    return blocks.repeat(8, axis=0).repeat(8, axis=1)


def numbered(count, first=0):
    """Frames that show their number in binary, above a moving pattern."""
    pattern = scene(0)
    for number in range(first, first + count):
        pixels = np.roll(pattern, number, axis=1)
        bits = np.repeat(number >> np.arange(BITS) & 1, WIDTH // BITS)
        pixels[: HEIGHT // 2] = (20 + 210 * bits)[:, None]
        yield pixels


def number_of(frame):
    centres = ((np.arange(BITS) + 0.5) * 224 / BITS).astype(int)
    return int((frame.picture.pixels[50, centres, 1] > 128) @ (1 << np.arange(BITS)))


def write_video(
    path,
    pictures,
    codec="libx264",
    *,
    rate=RATE,
    ticks=None,
    options=(),
    muxer=(),
    tags=(),
    prepare=None,
    **stream,
):
    """`ticks` are the frames' times, in frames. `prepare(container, stream)` runs before any is written."""
    pictures = list(pictures)
    height, width = pictures[0].shape[:2]
    settings = {"g": str(rate)} | _SETTINGS.get(codec, {"qmax": "3"}) | dict(options)
    with av.open(path, "w", options=dict(muxer), metadata_encoding="latin-1") as container:
        container.metadata.update(dict(tags))
        video = container.add_stream(codec, rate=rate, width=width, height=height, options=settings)
        video.codec_context.thread_count = 1
        for name, value in stream.items():
            setattr(video.codec_context, name, value)
        if prepare:
            prepare(container, video)
        # Under root, SVT-AV1 gives real-time priority to the thread that opens it.
        with ThreadPoolExecutor(1) as passing:
            passing.submit(container.start_encoding).result()
        for tick, pixels in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
                format=video.pix_fmt, dst_colorspace="BT2020" if stream.get("colorspace") == 9 else "ITU601"
            )
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def add_sound(container, seconds, codec="aac"):
    sound = container.add_stream(codec, rate=11025, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 11025 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 11025, 0
    container.mux(sound.encode(frame) + sound.encode())


def damaged(content, seed):
    """Cut off, with a hole, or with bytes changed anywhere or in the header."""
    chance = random.Random(seed)
    copy = bytearray(content)
    start = chance.randrange(len(copy))
    if seed % 4 == 0:
        return copy[:start]
    if seed % 4 == 1:
        copy[start : start + len(copy) // 8] = bytes(len(copy) // 8)
        return copy
    reach = len(copy) if seed % 4 == 2 else min(len(copy), 1000)
    for _ in range(chance.randint(1, 20)):
        copy[chance.randrange(reach)] = chance.randrange(256)
    return copy


def sampled(path):
    with Video(media(path)) as video:
        return sample_frames(video)


def thumbnail(picture):
    return Image.open(BytesIO(picture.jpeg))


def difference(picture, expected):
    """The mean error of the thumbnail, in 8-bit levels. Its shape must be the same."""
    return np.abs(np.asarray(thumbnail(picture), float) - np.asarray(expected, float)).mean()


def smooth():
    """A picture that survives compression, and differs from each of its turns and mirror images."""
    corners = np.array([[[200, 60, 50], [60, 170, 70]], [[50, 70, 190], [225, 215, 200]]], np.uint8)
    return Image.fromarray(corners).resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)


def pq_signal(image, white_nits):
    """An sRGB picture as BT.2020 PQ values, by BT.2087 and BT.2100."""
    power = (_bt2020_light(image) * white_nits / 10_000) ** (2610 / 16384)
    return _bytes(((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32))


def hlg_signal(image, white_nits):
    shown = _bt2020_light(image) * white_nits / 1000
    light = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (-1 / 6)
    upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return _bytes(np.where(light <= 1 / 12, np.sqrt(3 * light), upper))


def _bt2020_light(image):
    matrix = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    return (np.asarray(image) / 255) ** 2.4 @ matrix.T


def _bytes(signal):
    return (signal * 255).round().astype(np.uint8)
