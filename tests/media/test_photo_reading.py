import os
import struct
import zlib

import numpy as np
import pytest
from media_support import difference, media, pq_signal, smooth, thumbnail
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

from storyreel_models.errors import MediaLimitError, UnreadableMediaError
from storyreel_models.media.photos import is_photo, read_photo
from storyreel_models.media.picture import Picture

KINDS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"]

# What a camera does to the upright picture before it stores it with each orientation tag.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def saved(tmp_path):
    def save(image, kind, **options):
        image.save(tmp_path / "photo.dat", kind, **options)
        return media(tmp_path / "photo.dat")

    return save


@pytest.mark.parametrize("kind", KINDS)
def test_content_decides_the_type(saved, kind):
    file = saved(smooth(), kind)
    assert is_photo(file)
    assert difference(read_photo(file).picture, smooth()) < 4


@pytest.mark.parametrize("kind", ["MPO", "GIF", "TIFF", "WEBP"])
def test_the_first_of_several_pictures_is_read(saved, kind):
    file = saved(smooth(), kind, save_all=True, append_images=[smooth().rotate(180)])
    assert difference(read_photo(file).picture, smooth()) < 4


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_photos_are_turned_exactly_once(saved, kind, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    file = saved(smooth().transpose(STORED_AS[orientation]), kind, exif=exif.tobytes())
    assert difference(read_photo(file).picture, smooth()) < 4


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("L", "JPEG"), ("LAB", "TIFF")]
)
def test_other_colour_modes_become_rgb(saved, mode, kind):
    image = smooth().convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(read_photo(saved(image, kind)).picture, image.convert("RGB")) < 4


@pytest.mark.parametrize(
    ("kind", "dtype", "white"), [("PNG", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "f4", 1)]
)
def test_deep_grey_is_scaled_and_not_clipped(saved, kind, dtype, white):
    grey = smooth().convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert difference(read_photo(saved(deep, kind)).picture, grey.convert("RGB")) < 2


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF"])
def test_transparency_shows_as_white(saved, kind):
    image, expected = smooth().convert("RGBA"), smooth()
    image.paste((0, 0, 0, 0), (0, 0, 80, 96))
    expected.paste("white", (0, 0, 80, 96))
    assert difference(read_photo(saved(image, kind)).picture, expected) < 4


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(saved):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    stored = Image.fromarray(np.asarray(smooth())[..., ::-1])
    assert difference(read_photo(saved(stored, "JPEG", icc_profile=swapped)).picture, smooth()) < 4
    assert difference(read_photo(saved(smooth(), "JPEG", icc_profile=b"broken")).picture, smooth()) < 4


def test_an_hdr_photo_is_mapped_to_natural_colour(saved):
    codes = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    file = saved(Image.fromarray(pq_signal(smooth(), 100)), "HEIF", quality=90, **codes)
    assert difference(read_photo(file).picture, smooth()) < 6


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "TIFF"])
@pytest.mark.parametrize(
    ("time", "zone", "expected"),
    [
        ("2024:05:06 07:08:09", "-05:00", "2024-05-06T07:08:09-05:00"),
        ("2024:05:06 07:08:09", "   :  ", "2024-05-06T07:08:09"),
        ("0000:00:00 00:00:00", "", None),
    ],
)
def test_the_capture_time_keeps_its_zone(saved, kind, time, zone, expected):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: time, Base.OffsetTimeOriginal: zone}
    captured_at = read_photo(saved(smooth(), kind, exif=exif.tobytes())).captured_at
    assert (captured_at and captured_at.isoformat()) == expected


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_tags_do_not_spoil_a_good_photo(saved, kind):
    photo = read_photo(saved(smooth(), kind, exif=b"Exif\0\0not what a camera writes"))
    assert difference(photo.picture, smooth()) < 4
    assert photo.captured_at is None


def test_the_thumbnail_carries_no_tags(saved):
    exif = Image.Exif()
    exif[Base.Artist] = "secret"
    file = saved(smooth(), "JPEG", exif=exif, comment="secret", xmp=b"secret")
    assert file.path.read_bytes().count(b"secret") == 3
    assert b"secret" not in read_photo(file).picture.jpeg


@pytest.mark.parametrize(
    ("size", "fitted"),
    [((90, 60), (90, 60)), ((1200, 1600), (512, 683)), ((4000, 500), (1024, 128)), ((5000, 1), (1024, 1))],
)
def test_pictures_keep_their_shape_and_are_never_enlarged(size, fitted):
    picture = Picture.from_image(Image.new("L", size))
    assert thumbnail(picture).size == fitted
    assert (picture.pixels.shape, picture.pixels.dtype) == ((224, 224, 3), np.uint8)


def test_fine_patterns_are_averaged_and_not_aliased():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (500, 250)))
    assert np.abs(Picture.from_image(stripes).pixels - 127.5).mean() < 8


def test_a_200_megapixel_photo_is_read(saved):
    file = saved(Image.new("L", (16_320, 12_240), 90), "JPEG")
    assert difference(read_photo(file).picture, np.full((512, 683, 3), 90)) < 1


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(saved, side):
    file = saved(smooth(), "PNG")
    content = file.path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    file.path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(MediaLimitError, match=r"photo\.dat has more than 250 megapixels"):
        read_photo(file)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_photo_is_unreadable(saved, kind):
    file = saved(smooth(), kind)
    os.truncate(file.path, file.path.stat().st_size * 3 // 4)
    with pytest.raises(UnreadableMediaError, match=r"photo\.dat is damaged or cut off"):
        read_photo(file)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"BMW for sale, as new", "is not a photo")]
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadableMediaError, match=f"a.jpg {cause}"):
        read_photo(media(tmp_path / "a.jpg"))


def test_a_video_is_not_a_photo(video):
    assert not is_photo(media(video))
