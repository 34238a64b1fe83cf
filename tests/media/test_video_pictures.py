"""Frames come upright, in true shape and colour."""

from fractions import Fraction

import numpy as np
import pytest
from media_support import (
    HEIGHT,
    WIDTH,
    difference,
    hlg_signal,
    media,
    pq_signal,
    sampled,
    smooth,
    thumbnail,
    write_video,
)
from PIL import Image, ImageOps

from storyreel_models.media.video import Video


def only_picture(path, pixels, *arguments, **settings):
    (frame,) = sampled(write_video(path, [np.asarray(pixels)] * 3, *arguments, **settings))
    return frame.picture


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_turns_and_mirrors_are_applied(tmp_path, degrees, mirrored):
    picture = only_picture(
        tmp_path / "phone.mov",
        smooth(),
        prepare=lambda _, stream: stream.set_display_rotation(degrees, mirrored),
    )
    turned = smooth().rotate(degrees, expand=True)
    assert difference(picture, ImageOps.mirror(turned) if mirrored else turned) < 4


def test_wide_pixels_are_stretched_before_the_turn(tmp_path):
    picture = only_picture(
        tmp_path / "wide.mp4",
        smooth(),
        sample_aspect_ratio=Fraction(3, 2),
        prepare=lambda _, stream: stream.set_display_rotation(90),
    )
    assert thumbnail(picture).size == (HEIGHT, WIDTH * 3 // 2)


def test_a_broadcast_may_change_its_shape(tmp_path):
    path = tmp_path / "television.ts"
    parts = [
        write_video(path, [np.asarray(smooth())] * 50, sample_aspect_ratio=Fraction(aspect)).read_bytes()
        for aspect in (1, 2)
    ]
    path.write_bytes(b"".join(parts))
    with Video(media(path)) as video:
        assert [thumbnail(frame.picture).width for frame in video.frames_at([1, 3])] == [WIDTH, 2 * WIDTH]


def test_interlaced_video_shows_one_instant_without_combing(tmp_path):
    woven = np.array(smooth())
    woven[1::2] = woven[1::2, ::-1]
    picture = only_picture(tmp_path / "camcorder.ts", woven, options={"flags": "+ildct+ilme"})
    rows = np.asarray(thumbnail(picture).convert("L"), float)
    assert np.abs(np.diff(rows, axis=0)).mean() < 2
    assert thumbnail(picture).size == (WIDTH, HEIGHT)


@pytest.mark.parametrize("white_nits", [100, 203])
@pytest.mark.parametrize(("signal", "transfer"), [(pq_signal, 16), (hlg_signal, 18)])
def test_hdr_is_mapped_to_natural_colour(tmp_path, signal, transfer, white_nits):
    natural = smooth()
    natural.paste("white", (0, 0, 32, 32))
    tags = {"pix_fmt": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    picture = only_picture(tmp_path / "hdr.mov", signal(natural, white_nits), "libx265", **tags)
    assert difference(picture, natural) < 6


def test_hdr_highlights_are_squeezed_in_and_not_clipped(tmp_path):
    steps = np.broadcast_to(np.repeat([100, 130, 150, 170, 190], WIDTH // 5)[:, None], (HEIGHT, WIDTH, 3))
    picture = only_picture(tmp_path / "sun.mp4", steps.astype(np.uint8), color_primaries=9, color_trc=16)
    levels = np.asarray(thumbnail(picture), int)[HEIGHT // 2, WIDTH // 10 :: WIDTH // 5, 1]
    assert np.diff(levels).min() > 8


def test_a_nonsensical_colour_tag_is_ignored(tmp_path):
    assert difference(only_picture(tmp_path / "odd.mp4", smooth(), colorspace=10), smooth()) < 4


def test_large_frames_are_reduced(tmp_path):
    picture = only_picture(tmp_path / "hd.mp4", smooth().resize((1280, 720), Image.Resampling.NEAREST))
    assert thumbnail(picture).size == (910, 512)


def test_a_large_keyframe_looks_the_same_alone_as_among_other_frames(tmp_path, photos):
    pixels = np.asarray(Image.open(photos["astronaut"]).resize((1024, 1024)))
    path = write_video(tmp_path / "large.mp4", [pixels] * 3, options={"qp": "32"})
    with Video(media(path)) as video:
        (alone,), (among, _) = video.frames_at([0]), video.frames_at([0, 0.08])
    assert 0 < difference(alone.picture, thumbnail(among.picture)) < 2


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, None),
        ({"creation_time": "2024-05-06T07:08:09Z"}, "2024-05-06T07:08:09+00:00"),
        ({"creation_time": "1970-01-01T00:00:01Z"}, None),
        ({"date": "2024-13-45T99:00:00"}, None),
        (
            {
                "creation_time": "2025-01-01T00:00:00Z",
                "com.apple.quicktime.creationdate": "2024-05-06T09:08:09+0200",
            },
            "2024-05-06T09:08:09+02:00",
        ),
    ],
)
def test_the_capture_time_keeps_its_zone(tmp_path, tags, expected):
    path = write_video(
        tmp_path / "a.mov", [np.asarray(smooth())], tags=tags, muxer={"movflags": "use_metadata_tags"}
    )
    with Video(media(path)) as video:
        assert (video.captured_at and video.captured_at.isoformat()) == expected
