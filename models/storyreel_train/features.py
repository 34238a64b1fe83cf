"""The backbone's vectors for sentences, photos and videos, computed as the service does and cached."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from storyreel_models.backbone import DIMENSIONS, PictureEmbedder, SentenceEmbedder
from storyreel_models.media.photos import read_photo
from storyreel_models.media.picture import Picture
from storyreel_models.media.reading import IN_PROCESS
from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.runtime.engines import Engine, TorchEngine
from storyreel_models.runtime.hub import BACKBONE, WRITER
from storyreel_models.story import MediaFile, ignore_progress
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors
from storyreel_models.watching import watch
from storyreel_train.cache import Arrays, Cache
from storyreel_train.truth.connector import WriterTower, writer_pixels


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Features:
    """A tower is loaded only when something is not in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def sentences(self, texts: Sequence[str]) -> Vectors:
        def compute(batch: Sequence[str]) -> list[Arrays]:
            return vector_arrays(self._embed_sentences(batch))

        return stacked(
            self._cache.map(
                "Embedding sentences", texts, lambda text: f"{BACKBONE.name} sentence {text}", compute, 256
            )
        )

    def photos(self, paths: Sequence[Path]) -> Vectors:
        def compute(batch: Sequence[Path]) -> list[Arrays]:
            photos = [read_photo(MediaFile(path, path.name)) for path in batch]
            return vector_arrays(self._embed_pictures([photo.picture.pixels for photo in photos]))

        return stacked(
            self._cache.map(
                "Embedding photos",
                paths,
                lambda path: f"{BACKBONE.name} photo {file_sha256(path)}",
                compute,
                64,
            )
        )

    def pictures(self, pictures: Sequence[Picture]) -> Vectors:
        """As `PictureEmbedder.features`."""

        def compute(batch: Sequence[Picture]) -> list[Arrays]:
            return vector_arrays(self._embed_pictures.features([picture.pixels for picture in batch]))

        key = partial(_key, f"{BACKBONE.name} features")
        return stacked(self._cache.map("Embedding pictures", pictures, key, compute, 64))

    def writer_tokens(self, pictures: Sequence[Picture]) -> Vectors:
        """Each picture as the writer's own vision tower gives it."""

        def compute(batch: Sequence[Picture]) -> list[Arrays]:
            return vector_arrays(self._see([writer_pixels(picture) for picture in batch]))

        key = partial(_key, f"{WRITER.name} picture")
        return stacked(self._cache.map("Showing the writer", pictures, key, compute, 16))

    def videos(self, paths: Sequence[Path]) -> list[Timeline]:
        """Each video's frames as the service samples them."""
        found = self._cache.map(
            "Embedding videos",
            paths,
            lambda path: f"{BACKBONE.name} {version('storyreel')} video {file_sha256(path)}",
            lambda batch: [self._embed_video(path) for path in batch],
            1,
        )
        return [timeline_of(arrays) for arrays in found]

    def _embed_video(self, path: Path) -> Arrays:
        watched = watch(MediaFile(path, path.name), IN_PROCESS, self._embed_pictures, ignore_progress)
        return timeline_arrays(watched.timeline)

    @cached_property
    def _embed_sentences(self) -> SentenceEmbedder:
        return SentenceEmbedder()

    @cached_property
    def _embed_pictures(self) -> PictureEmbedder:
        return PictureEmbedder()

    @cached_property
    def _see(self) -> Engine:
        return TorchEngine(WriterTower(), best_device(), fastest_dtype())


def _key(kind: str, picture: Picture) -> str:
    return f"{kind} {hashlib.sha256(picture.jpeg).hexdigest()}"


def vector_arrays(vectors: Vectors) -> list[Arrays]:
    """As they are cached. `stacked` reads them back."""
    return [{"vector": vector} for vector in vectors.astype(np.float16)]


def stacked(found: Sequence[Arrays]) -> Vectors:
    vectors = [arrays["vector"] for arrays in found]
    return np.array(vectors, dtype=np.float32) if found else np.empty((0, DIMENSIONS), np.float32)


def timeline_arrays(timeline: Timeline) -> Arrays:
    """As it is cached. `timeline_of` reads it back."""
    return {
        "times_s": timeline.times_s,
        "vectors": timeline.vectors.astype(np.float16),
        "duration_s": np.array([timeline.duration_s]),
    }


def timeline_of(arrays: Arrays) -> Timeline:
    return Timeline(arrays["times_s"], arrays["vectors"].astype(np.float32), arrays["duration_s"].item())
