"""A stored story as a named file."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from storyreel.errors import StoryUnfinishedError
from storyreel.exports.formats import Format
from storyreel.exports.outline import Outline
from storyreel.exports.pages import markdown, web_page
from storyreel.exports.subtitles import subrip, webvtt
from storyreel.plain_text import one_line
from storyreel.store.reader import StoryReader
from storyreel_models.story import Kind

MAX_STEM_BYTES = 240
"""File systems allow 255 for the whole name."""

_NOT_IN_NAMES = re.compile(r'[<>:"/\\|?*]')


@dataclass(frozen=True, slots=True)
class ExportedFile:
    name: str
    text: str


def export_story(stories: StoryReader, story_id: str, format: Format) -> ExportedFile:
    story, jpegs = stories.get_with_thumbnails(story_id)
    if not story.sentences:
        cure = "Send it again." if story.failure else "Wait until it is done."
        raise StoryUnfinishedError(
            f"Story {story_id} has nothing to export: its status is {story.status}. {cure}"
        )
    outline = Outline.of(story)
    # Players load the subtitles that are named like the video.
    subtitles_stem = PurePosixPath(story.files[0].name).stem if story.kind is Kind.VIDEO else outline.title
    match format:
        case Format.VTT:
            stem, text = subtitles_stem, webvtt(outline.lines)
        case Format.SRT:
            stem, text = subtitles_stem, subrip(outline.lines)
        case Format.MARKDOWN:
            stem, text = outline.title, markdown(outline)
        case Format.HTML:
            stem, text = outline.title, web_page(outline, jpegs)
    return ExportedFile(file_name(stem, format), text)


def file_name(stem: str, format: Format) -> str:
    """One that any system can save, and that is neither hidden nor a path."""
    stem = one_line(_NOT_IN_NAMES.sub(" ", stem)).encode()[:MAX_STEM_BYTES].decode(errors="ignore")
    return f"{stem.strip(' .') or 'story'}.{format}"
