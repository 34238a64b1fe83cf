"""Files as real phones, cameras and browsers saved them."""

import pytest
from media_support import difference, media, thumbnail

from storyreel_models.media.photos import is_photo, read_photo
from storyreel_models.media.sampling import sample_frames
from storyreel_models.media.video import Video

UPRIGHT_VIDEOS = {
    "dolbyVision-hdr.MOV",
    "ios9.mov",
    "meta.mov",
    "sideways movie.mov",
    "vertical_video_from_iphone.mov",
    "with-gps.mov",
}


@pytest.fixture
def devices(shared):
    return shared / "data" / "devices"


def test_every_video_is_read_upright_and_without_warning(devices):
    upright = set()
    for path in (devices / "videos").iterdir():
        with Video(media(path)) as video:
            width, height = thumbnail(sample_frames(video)[0].picture).size
            assert video.warnings == ()
        if height > width:
            upright.add(path.name)
    assert upright == UPRIGHT_VIDEOS


def test_every_photo_is_read_and_phones_are_upright(devices):
    files = [media(path) for path in (devices / "photos").iterdir()]
    sizes = {file.name: thumbnail(read_photo(file).picture).size for file in files if is_photo(file)}
    assert len(sizes) == len(files)
    upright = {name for name, (width, height) in sizes.items() if height > width}
    assert upright == {"IMG_5195.HEIC", "apple_gainmap_new.jpg", "arrow.heic"}


@pytest.mark.parametrize(
    ("name", "like", "levels"),
    [
        *((f"Landscape_{orientation}.jpg", "Landscape_1.jpg", 4) for orientation in range(2, 9)),
        ("seine_hdr_rec2020.avif", "seine_sdr_gainmap_srgb.jpg", 20),
    ],
)
def test_one_picture_saved_in_two_ways_looks_the_same(devices, name, like, levels):
    picture, other = (read_photo(media(devices / "photos" / each)).picture for each in (name, like))
    assert difference(picture, thumbnail(other)) < levels
