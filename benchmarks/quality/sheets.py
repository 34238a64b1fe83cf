"""Pages for a judge who must not know which system wrote which story."""

import random
import textwrap
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.quality.tellers import Told

_COLUMNS = 5
_CELL = (300, 225)
_CAPTION_PX = 96
_HEADING_PX = 30


def draw_page(
    overview: Sequence[bytes], stories: Mapping[str, Sequence[Told]], seed: str, path: Path
) -> dict[str, str]:
    """Draws the whole input, then each story under a shuffled letter. Gives each letter's system."""
    systems = dict(zip("ABCDEF", random.Random(seed).sample(sorted(stories), len(stories)), strict=False))
    _draw("The whole input, in order", [Told("", jpeg) for jpeg in overview], path.with_suffix(".png"))
    lines = []
    for letter, system in systems.items():
        story = stories[system]
        lines += [f"Story {letter}", *(f"{n}. {told.text}" for n, told in enumerate(story, start=1)), ""]
        if story[0].jpeg:
            _draw(f"Story {letter}", story, path.with_suffix(f".{letter}.png"))
    path.with_suffix(".txt").write_text("\n".join(lines), encoding="utf-8")
    return systems


def _draw(heading: str, story: Sequence[Told], path: Path) -> None:
    width, height = _CELL[0] + 8, _CELL[1] + (_CAPTION_PX if story[0].text else 8)
    page = Image.new("RGB", (_COLUMNS * width, _HEADING_PX + -(-len(story) // _COLUMNS) * height), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(16)
    pen.text((4, 4), heading, "red", font)
    for n, told in enumerate(story):
        left, top = n % _COLUMNS * width, _HEADING_PX + n // _COLUMNS * height
        page.paste(ImageOps.contain(Image.open(BytesIO(told.jpeg or b"")), _CELL), (left, top))
        if told.text:
            pen.multiline_text(
                (left, top + _CELL[1]), textwrap.fill(f"{n + 1}. {told.text}", 38), "black", font
            )
    page.save(path)
