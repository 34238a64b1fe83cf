"""VIST as it is published: three story-in-sequence files, and photos of which some are missing or broken."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from storyreel_models.errors import BadDataError, MediaLimitError, UnreadableMediaError
from storyreel_models.media.photos import read_photo
from storyreel_models.story import MediaFile
from storyreel_train.cache import Arrays, Cache
from storyreel_train.datasets.splits import Split
from storyreel_train.datasets.vist import read_vist
from storyreel_train.features import file_sha256
from storyreel_train.photos.albums import REAL, Albums, photos_of
from storyreel_train.photos.detector import Detector
from storyreel_train.video.resnet import ResNetFeatures

_PREFIXES = {Split.TRAIN: "train", Split.VALIDATION: "val", Split.TEST: "test"}


def read_published(
    folder: Path, photo_folder: Path, cache: Cache, resnet: str, warn: Callable[[str], None]
) -> Albums:
    """A photo is any file below `photo_folder` that is named for its id."""
    stories = {
        split: read_vist(folder / f"{prefix}.story-in-sequence.json") for split, prefix in _PREFIXES.items()
    }
    if not photo_folder.is_dir():
        raise BadDataError(f"{photo_folder} is not a folder of photos.")
    wanted = set(photos_of(stories.values()))
    files = [path for path in sorted(photo_folder.rglob("*")) if path.stem in wanted and path.is_file()]
    usable = {path.stem: path for path, fine in zip(files, _readable(files, cache), strict=True) if fine}
    present = {path.stem for path in files}
    for problem, photos in (("missing", wanted - present), ("broken", present - usable.keys())):
        if photos:
            warn(f"The stories of {problem} photos are left out ({len(photos)}): {', '.join(sorted(photos))}")
    paths = list(usable.values())
    vectors = ResNetFeatures(cache, resnet).photos(paths)
    return Albums.join(REAL, stories, list(usable), vectors, Detector(cache).objects(paths))


def _readable(paths: Sequence[Path], cache: Cache) -> list[bool]:
    def check(path: Path) -> Arrays:
        try:
            read_photo(MediaFile(path, path.name))
        except (UnreadableMediaError, MediaLimitError):
            return {"readable": np.array([False])}
        return {"readable": np.array([True])}

    found = cache.map(
        "Checking photos",
        paths,
        lambda path: f"readable {file_sha256(path)}",
        lambda batch: [check(path) for path in batch],
        64,
    )
    return [arrays["readable"].item() for arrays in found]
