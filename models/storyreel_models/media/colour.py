"""HDR and wide-gamut pictures, mapped to the sRGB that the models were trained on."""

from functools import lru_cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Colours = NDArray[np.float64]

TABLE_SIZE = 33
DISPLAY_GAMMA = 2.4  # BT.1886
SDR_WHITE_NITS = 100.0
HDR_WHITE_NITS = 203.0  # BT.2408: a sheet of paper, with highlights above it
KNEE = 0.5
"""Light below this share of white is left as it is; the rest is squeezed in above it."""

_TO_SRGB_PRIMARIES: dict[int, list[list[float]]] = {
    ColorPrimaries.BT2020: [
        [1.6605, -0.5876, -0.0728],
        [-0.1246, 1.1329, -0.0083],
        [-0.0182, -0.1006, 1.1187],
    ],
    ColorPrimaries.SMPTE432: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}


def to_srgb(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """An RGB image whose colour is described by these H.273 codes, as videos, HEIC and AVIF give them."""
    if transfer in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
        if primaries == ColorPrimaries.UNSPECIFIED:
            primaries = ColorPrimaries.BT2020
        return image.filter(_table(primaries, transfer, _peak_nits(image, transfer)))
    if primaries in _TO_SRGB_PRIMARIES:
        return image.filter(_table(primaries, transfer, SDR_WHITE_NITS))
    return image


def _peak_nits(image: Image.Image, transfer: int) -> float:
    """The picture's highlights, to the nearest half stop so that few tables are built.

    Measured, since files seldom state their peak, and many hold ordinary footage that never passes 100 nits.
    """
    nits = _nits(np.asarray(image.resize((64, 64), Image.Resampling.BOX)) / 255, transfer)
    peak = max(float(np.percentile(nits.max(axis=-1), 99)), SDR_WHITE_NITS)
    return float(SDR_WHITE_NITS * 2 ** (round(2 * np.log2(peak / SDR_WHITE_NITS)) / 2))


@lru_cache(maxsize=16)
def _table(primaries: int, transfer: int, peak_nits: float) -> ImageFilter.Color3DLUT:
    steps = np.linspace(0, 1, TABLE_SIZE)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    white_nits = min(peak_nits, HDR_WHITE_NITS)
    light = _nits(np.stack([red, green, blue], axis=-1), transfer) / white_nits
    light = np.maximum(light @ np.transpose(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3))), 0)
    signal = np.minimum(_roll_off(light, peak_nits / white_nits), 1) ** (1 / DISPLAY_GAMMA)
    return ImageFilter.Color3DLUT(TABLE_SIZE, signal.astype(np.float32))


def _nits(signal: Colours, transfer: int) -> Colours:
    """(..., 3) values from 0 to 1, to the light that a reference display gives for them (BT.2100)."""
    nits: Colours
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578
        )
    elif transfer == ColorTrc.ARIB_STD_B67:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, upper)
        nits = 1000 * scene * (scene @ [0.2627, 0.6780, 0.0593])[..., None] ** 0.2
    else:
        nits = SDR_WHITE_NITS * signal**DISPLAY_GAMMA
    return nits


def _roll_off(light: Colours, peak: float) -> Colours:
    """Brings `peak` down to 1 on Reinhard's curve. Red, green and blue shrink alike, to keep the hue."""
    brightest = np.maximum(light.max(axis=-1, keepdims=True), KNEE)
    over, most = (brightest - KNEE) / (1 - KNEE), (peak - KNEE) / (1 - KNEE)
    squeezed = KNEE + (1 - KNEE) * over * (1 + over / most**2) / (1 + over)
    rolled: Colours = light * squeezed / brightest
    return rolled
