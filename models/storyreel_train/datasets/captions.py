"""Clips and photos with captions: MSR-VTT (Xu et al. 2016) and Flickr8k (Hodosh et al. 2013)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from storyreel_models.text_files import bad_line, read_lines
from storyreel_train.datasets.json_files import read_json

# Some lines of the published file have a space where the others have a tab.
_FLICKR_LINE = re.compile(r"(?P<file>[^#]+)#\d+\s+(?P<caption>.+)")


@dataclass(frozen=True, slots=True)
class Captioned:
    name: str
    """The clip's or photo's file name without its suffix."""
    captions: tuple[str, ...]


class _Sentence(BaseModel):
    video_id: str
    caption: str


class _VideoDataInfo(BaseModel):
    sentences: list[_Sentence]


def read_msrvtt(path: Path) -> list[Captioned]:
    """From a `videodatainfo.json`, in order of name."""
    file = read_json(path, _VideoDataInfo, "an MSR-VTT videodatainfo file")
    return _grouped((sentence.video_id, sentence.caption) for sentence in file.sentences)


def read_flickr8k(path: Path) -> list[Captioned]:
    """From a `Flickr8k.token.txt`, in order of name."""
    pairs = []
    for number, line in read_lines(path):
        if not (match := _FLICKR_LINE.fullmatch(line)):
            raise bad_line(path, number, "write it as `photo.jpg#0`, a tab and the caption.")
        pairs.append((Path(match["file"]).stem, match["caption"]))
    return _grouped(pairs)


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[Captioned]:
    captions: dict[str, list[str]] = defaultdict(list)
    for name, caption in pairs:
        if caption.strip():
            captions[name].append(" ".join(caption.split()))
    return [Captioned(name, tuple(texts)) for name, texts in sorted(captions.items())]
