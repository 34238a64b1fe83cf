"""Photos as cameras, phones and editors save them."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms, ImageOps
from pillow_heif import register_heif_opener

from storyreel_models.errors import MediaLimitError, UnreadableMediaError
from storyreel_models.media.capture_time import photo_capture_time
from storyreel_models.media.colour import to_srgb
from storyreel_models.media.picture import Picture, fitted_size
from storyreel_models.story import MediaFile

MAX_PHOTO_PIXELS = 250_000_000
MAX_SIDE_BY_SIDE_PIXELS = 26_000_000
"""Decoding takes about 9 bytes a pixel, so photos that cannot be decoded smaller than this take turns."""

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0\0\0\0"
    rb"|....ftyp(avi[fs]|hei[cxms]|hev[cxms]|mif1|msf1)",
    re.DOTALL,
)
_COLOUR_BOX = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
_HEADER_BYTES = 16_384
_TURN = threading.Lock()

Image.init()  # Now, or each new decoding process would import the formats again.
register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PHOTO_PIXELS  # Pillow's own limit refuses a phone's 200 megapixels.


@dataclass(frozen=True, slots=True)
class Photo:
    picture: Picture
    captured_at: datetime | None


def is_photo(file: MediaFile) -> bool:
    """Whether the file begins as a photo does. It may still be damaged."""
    return _SIGNATURE.match(_header(file)) is not None


def read_photo(file: MediaFile) -> Photo:
    with _opened(file) as image:
        image.draft(None, fitted_size(*image.size))
        with _TURN if image.width * image.height > MAX_SIDE_BY_SIDE_PIXELS else nullcontext(), closing(image):
            return _decoded(image, file)


def _decoded(image: Image.Image, file: MediaFile) -> Photo:
    image.load()
    captured_at = None
    with suppress(Exception):  # Broken tags fail in many ways, and none is a reason to refuse the picture.
        ImageOps.exif_transpose(image, in_place=True)
        captured_at = photo_capture_time(image.getexif())
    small = _plain(image).resize(fitted_size(*image.size), Image.Resampling.BICUBIC, reducing_gap=1.5)
    return Photo(Picture.from_image(_on_white(_in_srgb(small, image, file), small)), captured_at)


def _header(file: MediaFile) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(_HEADER_BYTES)


@contextmanager
def _opened(file: MediaFile) -> Iterator[Image.Image]:
    if not is_photo(file):
        cause = "is not a photo" if file.path.stat().st_size else "is empty"
        raise UnreadableMediaError(f"{file.name} {cause}. Send JPEG, HEIC, AVIF, WebP, PNG, GIF or TIFF.")
    try:
        with Image.open(file.path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:  # Up to twice its limit, Pillow only warns.
                raise Image.DecompressionBombError
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise MediaLimitError(
            f"{file.name} has more than {MAX_PHOTO_PIXELS // 10**6} megapixels. Send a smaller copy."
        ) from error
    except Exception as error:  # Pillow's decoders have no error in common.
        raise UnreadableMediaError(
            f"{file.name} is damaged or cut off. Copy it again from its source, or save it as JPEG."
        ) from error


def _plain(image: Image.Image) -> Image.Image:
    """The image as 8-bit grey, RGB or CMYK, with any transparency as an alpha band."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255 instead of scaling them.
        values = np.asarray(image)
        white = max(1.0 if image.mode == "F" else 65_535.0, float(values.max()))
        return Image.fromarray((values.clip(0) * np.float32(255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _in_srgb(small: Image.Image, original: Image.Image, file: MediaFile) -> Image.Image:
    if profile := original.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # Viewers, too, ignore a profile that is broken or does not fit.
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(small, BytesIO(profile), srgb, outputMode="RGB") or small
    # Pillow does not pass on an AVIF's colour codes. HEIC keeps them in the same box.
    elif original.format in ("AVIF", "HEIF") and (box := _COLOUR_BOX.search(_header(file))):
        return to_srgb(small.convert("RGB"), primaries=ord(box[1]), transfer=ord(box[2]))
    return small.convert("RGB")


def _on_white(colours: Image.Image, source: Image.Image) -> Image.Image:
    if source.mode != "RGBA":
        return colours
    return Image.composite(colours, Image.new("RGB", colours.size, "white"), source)
