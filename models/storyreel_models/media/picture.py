"""One picture, as the backbone takes it and as people see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

BACKBONE_SIDE = 224
MAX_SHORT_SIDE = 512
MAX_LONG_SIDE = 1024
JPEG_QUALITY = 88


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8] = field(repr=False)
    """(224, 224, 3) RGB: the whole picture, squashed as the backbone's own processor does it."""
    jpeg: bytes = field(repr=False)
    """The picture in its true shape, without tags: the thumbnail."""

    @classmethod
    def from_image(cls, image: Image.Image) -> Picture:
        """`image` is already upright, opaque and in sRGB."""
        rgb = image if image.mode == "RGB" else image.convert("RGB")
        fitted = rgb.resize(fitted_size(*image.size), Image.Resampling.BICUBIC)
        fitted.info = {}  # Pillow would copy a comment from here into the JPEG.
        jpeg = BytesIO()
        fitted.save(jpeg, "JPEG", quality=JPEG_QUALITY)
        squashed = fitted.resize((BACKBONE_SIDE, BACKBONE_SIDE), Image.Resampling.BILINEAR)
        return cls(np.array(squashed), jpeg.getvalue())


def fitted_size(width: float, height: float) -> tuple[int, int]:
    """The size of a picture's JPEG: the same shape, and never larger."""
    scale = min(1, MAX_SHORT_SIDE / min(width, height), MAX_LONG_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
