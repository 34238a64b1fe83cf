"""The paper's picture features: an ImageNet ResNet's pooled output, on every tenth frame."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn
from torchvision.transforms.v2.functional import normalize

from storyreel_models.errors import ModelDownloadError
from storyreel_models.media.photos import read_photo
from storyreel_models.media.picture import Picture
from storyreel_models.media.video import Video
from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.story import MediaFile
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors, unit
from storyreel_train.cache import Arrays, Cache
from storyreel_train.features import file_sha256, stacked, timeline_arrays, timeline_of, vector_arrays

FRAME_STEP_S = 10 / 30
_BATCH = 8


class ResNetFeatures:
    """The counterpart of `Features`. The network is loaded only when something is not in the cache."""

    def __init__(self, cache: Cache, name: str) -> None:
        """`name` is a timm model's on the Hugging Face hub."""
        self._cache, self._name, self._device = cache, name, best_device()
        self._dtype = fastest_dtype()

    def photos(self, paths: Sequence[Path]) -> Vectors:
        def compute(batch: Sequence[Path]) -> list[Arrays]:
            vectors = self._embed([read_photo(MediaFile(path, path.name)).picture for path in batch])
            return vector_arrays(vectors)

        return stacked(self._cache.map("ResNet on photos", paths, self._key, compute, _BATCH))

    def videos(self, paths: Sequence[Path]) -> list[Timeline]:
        found = self._cache.map(
            "ResNet on videos", paths, self._key, lambda batch: [self._embed_video(*batch)], 1
        )
        return [timeline_of(arrays) for arrays in found]

    def _key(self, path: Path) -> str:
        return f"{self._name} {file_sha256(path)}"

    def _embed_video(self, path: Path) -> Arrays:
        times_s, vectors = [], []
        with Video(MediaFile(path, path.name)) as video:
            frames = video.frames_at(np.arange(0, video.duration_s, FRAME_STEP_S).tolist())
            while batch := list(islice(frames, _BATCH)):
                times_s += [frame.time_s for frame in batch]
                vectors.append(self._embed(frame.picture for frame in batch))
        return timeline_arrays(Timeline(np.array(times_s), np.concatenate(vectors), video.duration_s))

    @torch.inference_mode()
    def _embed(self, pictures: Iterable[Picture]) -> Vectors:
        pixels = torch.from_numpy(np.stack([picture.pixels for picture in pictures])).to(self._device)
        mean, deviation = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
        scaled = normalize(pixels.permute(0, 3, 1, 2) / 255, mean, deviation)
        return unit(self._network(scaled.to(self._dtype)).float().cpu().numpy())

    @cached_property
    def _network(self) -> nn.Module:
        try:
            network: nn.Module = timm.create_model(f"hf-hub:{self._name}", pretrained=True, num_classes=0)
        except OSError as error:
            raise ModelDownloadError(
                f"{self._name} could not be downloaded from huggingface.co ({error}). "
                "Name another timm model with `--resnet`."
            ) from error
        return network.eval().to(self._device, self._dtype)
