"""12-megapixel photos, as large as a phone's, made from the reference video."""

from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pillow_heif import register_heif_opener

from benchmarks.varied_videos import scenes

WIDTH, HEIGHT = 4032, 3024
NOISE_LEVELS = 12
_SETTINGS: dict[str, dict[str, object]] = {
    "jpeg": {"quality": 92},
    "heic": {"quality": 50, "tile_size": 512, "enc_params": {"preset": "ultrafast"}},
}


def build_photos(reference: Path, folder: Path, count: int, suffix: Literal["jpeg", "heic"]) -> list[Path]:
    """Unless they are in the folder already. Enlarged frames would decode too easily, so noise is added."""
    paths = [folder / f"photo-{number + 1}-of-{count}.{suffix}" for number in range(count)]
    if not paths[-1].exists():
        register_heif_opener()
        noise = np.random.default_rng(0).integers(NOISE_LEVELS, size=(HEIGHT, WIDTH, 1), dtype=np.uint8)
        for path, frame in zip(paths, scenes(reference, count, 1), strict=True):
            pixels = frame.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24")
            noisy = np.minimum(pixels, 256 - NOISE_LEVELS) + noise
            Image.fromarray(noisy).save(path, None, **_SETTINGS[suffix])
    return paths
