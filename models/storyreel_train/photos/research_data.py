"""The research data folder: VIST stories with captions in place of photos, and a few real sequences."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from storyreel_models.vectors import Vectors
from storyreel_train.datasets.captions import read_flickr8k
from storyreel_train.datasets.json_files import read_json, read_json_lines
from storyreel_train.datasets.splits import Split, split_of
from storyreel_train.datasets.vist import PhotoStory
from storyreel_train.features import Features
from storyreel_train.photos.albums import STAND_INS, Albums, photos_of
from storyreel_train.photos.objects import objects_named
from storyreel_train.stand_ins import StandIns


class _Story(BaseModel):
    story_id: str
    album_id: str
    photo_ids: tuple[str, ...]
    sentences_lower: tuple[str, ...]


class _Sequence(BaseModel):
    album_id: str
    photo_ids: list[str]
    stories: list[list[str]]
    reserved: bool


@dataclass(frozen=True, slots=True)
class RealSequence:
    album: str
    photos: list[Path]
    references: list[str]
    reserved: bool


def read_real_sequences(folder: Path) -> list[RealSequence]:
    return [
        RealSequence(
            each.album_id,
            [folder / "vist" / "photos" / f"{photo}.jpg" for photo in each.photo_ids],
            [" ".join(story) for story in each.stories],
            each.reserved,
        )
        for each in read_json_lines(folder / "vist" / "sequences.jsonl", _Sequence)
    ]


class CaptionedStories:
    """VIST's validation stories, split again by album. The albums of the real sequences are in no split."""

    def __init__(self, folder: Path, features: Features) -> None:
        self._folder, self._features = folder, features
        self.captions = read_json(
            folder / "vist" / "dii_val_captions.json",
            dict[str, list[str]],
            "a map from photo ids to captions",
        )
        real = {sequence.album for sequence in read_real_sequences(folder)}
        self.stories: dict[Split, list[PhotoStory]] = {split: [] for split in Split}
        for each in read_json_lines(folder / "vist" / "val.jsonl", _Story):
            if each.album_id not in real:
                story = PhotoStory(each.story_id, each.album_id, each.photo_ids, each.sentences_lower)
                self.stories[split_of(each.album_id)].append(story)

    @cached_property
    def stand_ins(self) -> StandIns:
        """Fitted to the Flickr8k photos of the training split, each with its first caption."""
        folder = self._folder / "flickr8k"
        paths = {path.stem: path for path in (folder / "images").glob("*.jpg")}
        pairs = [
            (each.captions[0], paths[each.name])
            for each in read_flickr8k(folder / "Flickr8k.token.txt")
            if each.name in paths and split_of(each.name) is Split.TRAIN
        ]
        captions, photos = zip(*pairs, strict=True)
        return StandIns.fit(self._features.sentences(captions), self._features.photos(photos))

    def caption_vectors(self, photo_ids: list[str]) -> Vectors:
        return self._features.sentences([self.captions[photo][0] for photo in photo_ids])

    def albums(self, seed: int) -> Albums:
        """With one stand-in a photo, and the objects that any of its captions names."""
        photos = [photo for photo in photos_of(self.stories.values()) if self.captions.get(photo)]
        vectors = self.stand_ins.pictures(self.caption_vectors(photos), np.random.default_rng(seed))
        objects = np.array([objects_named(self.captions[photo]).max(axis=0) for photo in photos])
        return Albums.join(STAND_INS, self.stories, photos, vectors, objects)
