"""Counts the COCO objects in photos, with DETR."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torchvision.transforms.v2.functional import normalize, pil_to_tensor

from storyreel_models.media.photos import read_photo
from storyreel_models.retrieval.similar_stories import Counts
from storyreel_models.runtime.device import best_device
from storyreel_models.runtime.hub import HubModel, load_pretrained
from storyreel_models.story import MediaFile
from storyreel_train.cache import Arrays, Cache
from storyreel_train.features import file_sha256
from storyreel_train.photos.objects import KINDS

DETR = HubModel(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ("config.json", "model.safetensors"),
)
LONG_SIDE_PX = 512
"""DETR's own 1333 finds more small objects, in seconds a photo."""
MIN_CHANCE = 0.9


class Detector:
    """The network is loaded only when something is not in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def objects(self, paths: Sequence[Path]) -> Counts:
        """A row a photo, and a column for each of `KINDS`."""
        found = self._cache.map(
            "Detecting objects",
            paths,
            lambda path: f"{DETR.name} {LONG_SIDE_PX} {MIN_CHANCE} {KINDS} {file_sha256(path)}",
            lambda batch: [self._detect(path) for path in batch],
            16,
        )
        return np.array([arrays["counts"] for arrays in found], dtype=np.float32).reshape(-1, len(KINDS))

    @torch.inference_mode()
    def _detect(self, path: Path) -> Arrays:
        with Image.open(BytesIO(read_photo(MediaFile(path, path.name)).picture.jpeg)) as image:
            pixels = pil_to_tensor(ImageOps.contain(image, (LONG_SIDE_PX, LONG_SIDE_PX)))
        scaled = normalize(pixels / 255, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
        logits = self._network(pixel_values=scaled[None].to(best_device())).logits[0]
        chances, labels = logits.softmax(dim=-1)[:, :-1].max(dim=-1)  # The last label is "no object".
        names = Counter(
            self._network.config.id2label[label] for label in labels[chances > MIN_CHANCE].tolist()
        )
        return {"counts": np.array([names[kind] for kind in KINDS], dtype=np.uint8)}

    @cached_property
    def _network(self) -> Any:  # noqa: ANN401 - as `load_pretrained` gives it
        return load_pretrained("DetrForObjectDetection", DETR, torch.float32).to(best_device())
