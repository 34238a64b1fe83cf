"""The calls that find moments by meaning, and show them."""

from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from anyio import to_thread
from fastapi import APIRouter, Query
from fsspec.utils import get_protocol

from storyreel.api.context import Context, CurrentContext
from storyreel.api.library_routes import JpegResponse
from storyreel.api.queries import SearchQuery, StoryId
from storyreel.api.schemas import story_url
from storyreel.api.search_schemas import Moment, MomentList
from storyreel.errors import NotFoundError
from storyreel.search.footage import positions_at
from storyreel.search.still import read_still
from storyreel_models.errors import StoryreelError

if TYPE_CHECKING:
    from storyreel.search.hits import Hit

MAX_FETCHED_BYTES = 50 * 10**6
"""A decoder needs the whole file, and a larger one is not worth fetching from a bucket for one picture."""

router = APIRouter(prefix="/v1", tags=["Search"])


@router.get("/search")
async def search(context: CurrentContext, query: Annotated[SearchQuery, Query()]) -> MomentList:
    """Moments inside stored videos and photos, by what they show and by their stories' words."""
    hits = await to_thread.run_sync(
        context.library.find_moments, query.q, query.filters(), query.limit, limiter=context.searches
    )
    return MomentList(items=[Moment(**asdict(hit), thumbnail_url=_thumbnail_url(hit)) for hit in hits])


@router.get("/stories/{story_id:id}/frame", response_class=JpegResponse)
async def get_frame(
    context: CurrentContext, story_id: StoryId, time_s: Annotated[float, Query(ge=0, allow_inf_nan=False)]
) -> JpegResponse:
    """The video's picture at that time. Where the original is out of reach, that of the sentence then."""
    jpeg = await to_thread.run_sync(_picture_at, context, story_id, time_s, limiter=context.stills)
    return JpegResponse(jpeg)


def _thumbnail_url(hit: "Hit") -> str:
    picture = f"thumbnails/{hit.photo_index}" if hit.time_s is None else f"frame?time_s={hit.time_s}"
    return f"{story_url(hit.story_id)}/{picture}"


def _picture_at(context: Context, story_id: str, time_s: float) -> bytes:
    library = context.library
    story, told = library.stories.get(story_id), library.stories.submission(story_id)
    if story.duration_s is None or time_s > story.duration_s:
        raise NotFoundError(f"Story {story_id!r} has no frame at {time_s:g} s.")
    is_remote = told.media_folder and get_protocol(context.settings.media_url or "") != "file"
    if not is_remote or told.files[0].size_bytes <= MAX_FETCHED_BYTES:
        with suppress(StoryreelError, FileNotFoundError), library.originals.files(told) as (video,):
            return read_still(library.reader, video, time_s)
    (position,) = positions_at([sentence.start_s or 0 for sentence in story.sentences], [time_s]).tolist()
    return library.stories.thumbnail(story_id, position)
