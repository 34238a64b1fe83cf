"""VIST (Huang et al. 2016): `*.story-in-sequence.json`, with an annotation for each sentence."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from storyreel_train.datasets.json_files import read_json


@dataclass(frozen=True, slots=True)
class PhotoStory:
    story_id: str
    album_id: str
    photo_ids: tuple[str, ...]
    sentences: tuple[str, ...]
    """One a photo, as published: lower case, tokenised, and with placeholders such as `[male]` for names."""
    label: str = ""
    """The kind of event that the album was collected for, where the file says."""


class _Album(BaseModel, coerce_numbers_to_str=True):
    id: str
    vist_label: str = ""


class _Annotation(BaseModel, coerce_numbers_to_str=True):
    story_id: str
    album_id: str
    photo_flickr_id: str
    worker_arranged_photo_order: int
    text: str


class _File(BaseModel):
    albums: list[_Album] = []
    annotations: list[list[_Annotation]]


def read_vist(path: Path) -> list[PhotoStory]:
    file = read_json(path, _File, "a VIST story-in-sequence file")
    labels = {album.id: album.vist_label for album in file.albums}
    stories: dict[str, list[_Annotation]] = defaultdict(list)
    for annotations in file.annotations:
        for annotation in annotations:
            stories[annotation.story_id].append(annotation)
    return [_story(parts, labels.get(parts[0].album_id, "")) for parts in stories.values()]


def _story(parts: list[_Annotation], label: str) -> PhotoStory:
    parts = sorted(parts, key=lambda part: part.worker_arranged_photo_order)
    return PhotoStory(
        parts[0].story_id,
        parts[0].album_id,
        tuple(part.photo_flickr_id for part in parts),
        tuple(" ".join(part.text.split()) for part in parts),
        label,
    )
