"""The calls that hand out stories as files."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from storyreel.api.context import CurrentContext
from storyreel.api.queries import MAX_PAGE_SIZE, ExportQuery, FilterQuery, StoryId
from storyreel.api.schemas import Story
from storyreel.exports.files import export_story
from storyreel.exports.formats import MEDIA_TYPES
from storyreel.library import Library
from storyreel.plain_text import safe_json
from storyreel.store.records import Filters, Page

router = APIRouter(prefix="/v1", tags=["Export"])


class JsonLinesResponse(StreamingResponse):
    media_type = "application/jsonl"


@router.get(
    "/stories/{story_id:id}/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def export_one_story(
    context: CurrentContext, story_id: StoryId, query: Annotated[ExportQuery, Query()]
) -> Response:
    """The story as a file, with its corrections. Subtitles for photos are timed as a slide show."""
    file = export_story(context.library.stories, story_id, query.format)
    return Response(file.text, media_type=MEDIA_TYPES[query.format], headers=_download_headers(file.name))


@router.get("/export", response_class=JsonLinesResponse)
def export_library(context: CurrentContext, query: Annotated[FilterQuery, Query()]) -> JsonLinesResponse:
    """Every story that passes the filters, newest first, as a line of JSON."""
    filters = query.filters()
    # The first page is read now, while a refusal can still be the answer.
    lines = _lines(context.library, filters, context.library.find(filters, MAX_PAGE_SIZE, None))
    return JsonLinesResponse(lines, headers=_download_headers("stories.jsonl"))


def _lines(library: Library, filters: Filters, page: Page) -> Iterator[str]:
    """A page at a time, so that a slow reader holds neither the library in memory nor the database."""
    while True:
        yield "".join(f"{safe_json(Story.of(story).model_dump_json())}\n" for story in page.stories)
        if page.next_cursor is None:
            return
        page = library.find(filters, MAX_PAGE_SIZE, page.next_cursor)


def _download_headers(name: str) -> dict[str, str]:
    """`curl -OJ` reads only the plain name, and browsers prefer the full one (RFC 6266)."""
    plain = "".join(letter if letter.isascii() and letter not in "%;" else "_" for letter in name)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
