"""The real videos, clips and photo sequences, each with people's stories of it."""

import json
from dataclasses import dataclass
from pathlib import Path

from storyreel_models.story import Kind, MediaFile
from storyreel_train.datasets.activitynet import read_activitynet
from storyreel_train.datasets.captions import read_msrvtt
from storyreel_train.datasets.splits import Split, split_of
from storyreel_train.photos.research_data import read_real_sequences

_CLIPS = 20


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    kind: Kind
    files: list[MediaFile]
    references: list[str]
    is_clip: bool = False
    """A video of under half a minute, whose references are single sentences."""

    @property
    def group(self) -> str:
        return "clips" if self.is_clip else self.kind


def read_inputs(data: Path, *, reserved: bool) -> list[Input]:
    folder = data / "activitynet"
    names = json.loads((folder / "split.json").read_bytes())["reserved" if reserved else "open"]
    told = {
        video.name: video
        for video in read_activitynet(*(folder / f"{part}.json" for part in ("train", "val_1", "val_2")))
    }
    videos = [
        Input(
            name,
            Kind.VIDEO,
            _files([folder / "videos" / f"{name}.mp4"]),
            [s.text for s in told[name].stories],
        )
        for name in names
    ]
    split = Split.TEST if reserved else Split.VALIDATION
    clips = [
        Input(
            clip.name,
            Kind.VIDEO,
            _files([data / "msrvtt" / "videos" / f"{clip.name}.mp4"]),
            [*clip.captions],
            True,
        )
        for clip in read_msrvtt(data / "msrvtt" / "videodatainfo.json")
        if split_of(clip.name) is split
    ]
    albums = [
        Input(f"{each.album}-{each.photos[0].stem}", Kind.PHOTOS, _files(each.photos), each.references)
        for each in read_real_sequences(data)
        if each.reserved == reserved
    ]
    return videos + albums + clips[:_CLIPS]


def _files(paths: list[Path]) -> list[MediaFile]:
    return [MediaFile(path, path.name) for path in paths]
