"""The backbone's vectors for sentences, photos and videos, computed as the service does and cached."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from storyreel_models.backbone import DIMENSIONS, PictureEmbedder, SentenceEmbedder
from storyreel_models.media.photos import read_photo
from storyreel_models.media.picture import Picture
from storyreel_models.media.sampling import sample_frames
from storyreel_models.media.video import Video
from storyreel_models.runtime.engines import Engine, load_engine
from storyreel_models.runtime.hub import BACKBONE, WRITER, HubModel
from storyreel_models.runtime.towers import WRITER_PICTURES
from storyreel_models.story import MediaFile
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors
from storyreel_models.writers.drafting import writer_pixels
from storyreel_train.cache import Arrays, Cache


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Features:
    """A tower is loaded only when something is not in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def sentences(self, texts: Sequence[str]) -> Vectors:
        def compute(batch: Sequence[str]) -> list[Arrays]:
            return _as_arrays(self._embed_sentences(batch))

        return _stacked(
            self._cache.map(
                "Embedding sentences", texts, lambda text: f"{BACKBONE.name} sentence {text}", compute, 256
            )
        )

    def photos(self, paths: Sequence[Path]) -> Vectors:
        def compute(batch: Sequence[Path]) -> list[Arrays]:
            photos = [read_photo(MediaFile(path, path.name)) for path in batch]
            return _as_arrays(self._embed_pictures([photo.picture.pixels for photo in photos]))

        return _stacked(
            self._cache.map(
                "Embedding photos",
                paths,
                lambda path: f"{BACKBONE.name} photo {file_sha256(path)}",
                compute,
                64,
            )
        )

    def pictures(self, pictures: Sequence[Picture]) -> Vectors:
        def compute(batch: Sequence[Picture]) -> list[Arrays]:
            return _as_arrays(self._embed_pictures([picture.pixels for picture in batch]))

        return _stacked(self._cache.map("Embedding pictures", pictures, partial(_key, BACKBONE), compute, 64))

    def writer_tokens(self, pictures: Sequence[Picture]) -> list[Vectors]:
        """Each picture as the writer's language model reads it."""

        def compute(batch: Sequence[Picture]) -> list[Arrays]:
            return _as_arrays(self._see([writer_pixels(picture) for picture in batch]))

        found = self._cache.map("Showing the writer", pictures, partial(_key, WRITER), compute, 16)
        return [arrays["vector"].astype(np.float32) for arrays in found]

    def videos(self, paths: Sequence[Path]) -> list[Timeline]:
        """Each video's frames as the service samples them."""
        found = self._cache.map(
            "Embedding videos",
            paths,
            lambda path: f"{BACKBONE.name} video {file_sha256(path)}",
            lambda batch: [self._embed_video(path) for path in batch],
            1,
        )
        return [
            Timeline(arrays["times_s"], arrays["vectors"].astype(np.float32), arrays["duration_s"].item())
            for arrays in found
        ]

    def _embed_video(self, path: Path) -> Arrays:
        with Video(MediaFile(path, path.name)) as video:
            frames = sample_frames(video)
        return {
            "times_s": np.array([frame.time_s for frame in frames]),
            "vectors": self._embed_pictures([frame.picture.pixels for frame in frames]).astype(np.float16),
            "duration_s": np.array([video.duration_s]),
        }

    @cached_property
    def _embed_sentences(self) -> SentenceEmbedder:
        return SentenceEmbedder()

    @cached_property
    def _embed_pictures(self) -> PictureEmbedder:
        return PictureEmbedder()

    @cached_property
    def _see(self) -> Engine:
        return load_engine(WRITER_PICTURES)


def _key(model: HubModel, picture: Picture) -> str:
    return f"{model.name} picture {hashlib.sha256(picture.jpeg).hexdigest()}"


def _as_arrays(vectors: Vectors) -> list[Arrays]:
    return [{"vector": vector} for vector in vectors.astype(np.float16)]


def _stacked(found: Sequence[Arrays]) -> Vectors:
    return np.array([arrays["vector"] for arrays in found], dtype=np.float32).reshape(-1, DIMENSIONS)
