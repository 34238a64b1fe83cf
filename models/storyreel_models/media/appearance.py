"""Cheap measures of a picture, taken before any network sees it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from storyreel_models.media.picture import Picture

# In 8-bit levels, on blocks that average away a sensor's noise but not a candle's flame.
MIN_VISIBLE_RANGE = 12
MAX_UNCHANGED_STEP = 10


@dataclass(frozen=True, slots=True, eq=False)
class Appearance:
    blocks: NDArray[np.float32]
    """(28, 28, 3) mean colours."""
    is_blank: bool
    sharpness: float
    """Fine detail as a share of coarse detail, so that a dim picture does not count as blurred."""

    @classmethod
    def of(cls, picture: Picture) -> Appearance:
        image = Image.fromarray(picture.pixels)
        coarse = image.reduce(4)
        spread = np.ptp(np.asarray(coarse).reshape(-1, 3), axis=0).max()
        # Movement blurs one direction only.
        sharpness = np.min(_detail(image) / (_detail(coarse) + 1e-3))
        return cls(
            np.asarray(coarse.reduce(2), np.float32), bool(spread < MIN_VISIBLE_RANGE), float(sharpness)
        )

    def change_from(self, other: Appearance) -> float:
        """From 0 to 1. A cut is about 0.25."""
        return float(np.sqrt(np.mean((self.blocks - other.blocks) ** 2))) / 255

    def is_same_as(self, other: Appearance) -> bool:
        """No part has changed, however small: one figure may be all that moves before a fixed camera."""
        return bool(np.abs(self.blocks - other.blocks).max() <= MAX_UNCHANGED_STEP)


def _detail(image: Image.Image) -> NDArray[np.float64]:
    """The mean second difference, down and across."""
    grey = np.asarray(image.convert("L"), np.int16)
    return np.array([np.abs(np.diff(grey, 2, axis)).mean() for axis in (0, 1)])
