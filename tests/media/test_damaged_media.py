"""A seeded pass of damaged files: each gives pictures or one of our errors."""

from collections import Counter

import pytest
from media_support import damaged, media, numbered, sampled, smooth, write_video

from storyreel_models.errors import StoryreelError
from storyreel_models.media.photos import read_photo

COPIES = 24
VIDEOS = {
    "a.mp4": "libx264",
    "a.mov": "libx265",
    "a.mkv": "libx264",
    "a.ts": "libx264",
    "a.webm": "libvpx-vp9",
    "a.avi": "mpeg4",
    "a.mpg": "mpeg2video",
    "a.wmv": "wmv2",
}


def outcomes(path, read):
    content = path.read_bytes()
    counts = Counter()
    for seed in range(COPIES):
        path.write_bytes(damaged(content, seed))
        try:
            counts["read" if read(path) else "empty"] += 1
        except StoryreelError as error:
            counts["refused" if path.name in str(error) else "unnamed"] += 1
    return counts


@pytest.mark.parametrize("name", VIDEOS)
def test_damaged_videos_are_read_in_part_or_refused(tmp_path, name):
    path = write_video(tmp_path / name, numbered(75), VIDEOS[name], muxer={"movflags": "faststart"})
    counts = outcomes(path, sampled)
    assert counts["read"] + counts["refused"] == COPIES
    assert counts["read"] > COPIES / 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF"])
def test_damaged_photos_are_read_or_refused(tmp_path, kind):
    smooth().save(tmp_path / "photo", kind)
    counts = outcomes(tmp_path / "photo", lambda path: read_photo(media(path)))
    assert counts["read"] + counts["refused"] == COPIES
    assert counts["refused"] > 0
