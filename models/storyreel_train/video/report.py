"""One HTML page of stories beside their frames: word overlap cannot tell whether a story is true."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from io import BytesIO
from pathlib import Path

from PIL import Image

from storyreel_models.media.photos import read_photo
from storyreel_models.media.video import Video
from storyreel_models.story import MediaFile
from storyreel_models.timeline import Clip
from storyreel_train.video.footage import Footage, Origin
from storyreel_train.video.measuring import Told
from storyreel_train.video.sources import PHOTO_SUFFIXES

MOST_VIDEOS = 16
_THUMBNAIL = (240, 160)
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Storyreel: stories beside their frames</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem; }
section { display: flex; flex-wrap: wrap; gap: 1rem; }
figure { margin: 0; width: 240px; }
small { color: #555; }
</style>
<h1>Stories beside their frames</h1>"""


def write_report(examples: Mapping[Footage, Sequence[Told]], path: Path) -> None:
    parts = [_HEAD]
    for footage, tellings in list(examples.items())[:MOST_VIDEOS]:
        parts.append(f"<h2>{escape(footage.name)} <small>({footage.kind})</small></h2>")
        parts += [f"<p><b>A person:</b> {escape(story.text)}</p>" for story in footage.stories]
        for told in tellings:
            figures = _figures(footage, zip(told.clips, told.sentences, strict=True))
            parts.append(f"<h3>{told.method}</h3><section>{figures}</section>")
    path.write_text("\n".join(parts), encoding="utf-8")


def _figures(footage: Footage, lines: Iterable[tuple[Clip, str]]) -> str:
    return "".join(
        f'<figure><img alt="" src="{_thumbnail(footage.origins[clip.frames[len(clip.frames) // 2]])}">'
        f"<figcaption><small>{clip.start_s:.0f} to {clip.end_s:.0f} s</small> "
        f"{escape(text)}</figcaption></figure>"
        for clip, text in lines
    )


def _thumbnail(origin: Origin) -> str:
    file = MediaFile(origin.path, origin.path.name)
    if origin.path.suffix.lower() in PHOTO_SUFFIXES:
        picture = read_photo(file).picture
    else:
        with Video(file) as video:
            picture = next(video.frames_at([origin.time_s])).picture
    small = BytesIO()
    with Image.open(BytesIO(picture.jpeg)) as image:
        image.thumbnail(_THUMBNAIL)
        image.save(small, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(small.getvalue()).decode()}"
