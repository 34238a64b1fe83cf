"""Finds the stories, captions, videos and photos in a folder, whichever published layout it has."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from storyreel_models.errors import BadDataError
from storyreel_models.text_files import bad_line, read_lines, read_text
from storyreel_train.datasets.activitynet import read_activitynet
from storyreel_train.datasets.captions import Captioned, read_flickr8k, read_msrvtt
from storyreel_train.datasets.json_files import read_json
from storyreel_train.datasets.splits import Split, split_of
from storyreel_train.datasets.timed import StoriedVideo
from storyreel_train.datasets.video_story import TIMED_LINE, read_video_story

Warn = Callable[[str], None]

PHOTO_SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
_VIDEO_SUFFIXES |= {".ogv", ".ts", ".webm", ".wmv"}
_NAMED = 10


@dataclass(frozen=True, slots=True)
class Source:
    text: StoriedVideo | Captioned
    path: Path | None
    """Its video or photo, if the folder has it."""
    split: Split


class _Reserved(BaseModel):
    reserved: set[str]


def read_sources(folder: Path) -> list[Source]:
    if not folder.is_dir():
        raise BadDataError(f"{folder} is not a folder.")
    files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    texts = _texts(files)
    if not texts:
        raise BadDataError(
            f"{folder} holds no stories or captions. The layouts are those of Video Story (.txt), "
            "ActivityNet Captions (.json), MSR-VTT (videodatainfo.json) and Flickr8k (.token.txt)."
        )
    media = {path.stem: path for path in files if path.suffix.lower() in PHOTO_SUFFIXES}
    # A video's thumbnail often lies beside it, under the same name.
    videos = {path.stem: path for path in files if path.suffix.lower() in _VIDEO_SUFFIXES}
    split = _splitter(folder)
    return [
        Source(
            text,
            videos.get(text.name) or (media.get(text.name) if isinstance(text, Captioned) else None),
            split(text.name),
        )
        for text in texts
    ]


def with_media(sources: Sequence[Source], folder: Path, work_folder: Path, warn: Warn) -> list[Source]:
    """Names those without: a few in the warning, and all in a file."""
    missing = [source.text.name for source in sources if not source.path]
    named = ", ".join(missing[:_NAMED])
    if len(missing) == len(sources):
        raise BadDataError(f"{folder} has no video or photo for any of its texts, such as {named}.")
    if len(missing) > _NAMED:
        listing = work_folder / f"missing-{folder.resolve().name}.txt"
        listing.write_text("\n".join(missing) + "\n", encoding="utf-8")
        named += f" and the others in {listing}"
    if missing:
        warn(f"{len(missing)} of {len(sources)} videos or photos are missing from {folder}: {named}.")
    return [source for source in sources if source.path]


def _texts(files: Sequence[Path]) -> list[StoriedVideo | Captioned]:
    texts: list[StoriedVideo | Captioned] = []
    activitynet, story_folders = [], set()
    for path in files:
        if path.name.endswith(".token.txt"):
            texts += read_flickr8k(path)
        elif path.name.endswith("videodatainfo.json"):
            texts += read_msrvtt(path)
        elif path.suffix == ".json" and '"timestamps"' in read_text(path):
            activitynet.append(path)
        elif path.suffix == ".txt" and any(TIMED_LINE.fullmatch(line) for _, line in read_lines(path)):
            story_folders.add(path.parent)
    for folder in sorted(story_folders):
        if story_folders.isdisjoint(folder.parents):
            texts += read_video_story(folder)
    return texts + list(read_activitynet(*activitynet))


def _splitter(folder: Path) -> Callable[[str], Split]:
    if (table := folder / "videos.csv").exists():
        listed = _read_splits(table)
        return lambda name: listed.get(name) or split_of(name)
    if (path := folder / "split.json").exists():
        reserved = read_json(path, _Reserved, 'a list of names under "reserved"').reserved
        others = {Split.TRAIN: Split.TRAIN, Split.VALIDATION: Split.VALIDATION, Split.TEST: Split.VALIDATION}
        return lambda name: Split.TEST if name in reserved else others[split_of(name)]
    return split_of


def _read_splits(path: Path) -> dict[str, Split]:
    names = {split.value: split for split in Split} | {"val": Split.VALIDATION}
    rows, splits = csv.DictReader(io.StringIO(read_text(path))), {}
    for row in rows:
        video, split = (row.get("video") or "").strip(), (row.get("split") or "").strip().lower()
        if not video or split not in names:
            raise bad_line(path, rows.line_num, "give a `video`, and a `split` of train, val or test.")
        splits[video] = names[split]
    return splits
