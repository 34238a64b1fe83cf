"""The calls that find moments by meaning, and show them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from anyio import to_thread
from fastapi import APIRouter, Query

from storyreel.api.context import CurrentContext
from storyreel.api.library_routes import JpegResponse
from storyreel.api.queries import SearchQuery, StoryId
from storyreel.api.schemas import Moment, MomentList, story_url

if TYPE_CHECKING:
    from storyreel.search.hits import Hit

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
    jpeg = await to_thread.run_sync(context.library.picture_at, story_id, time_s, limiter=context.stills)
    return JpegResponse(jpeg)


def _thumbnail_url(hit: "Hit") -> str:
    picture = f"thumbnails/{hit.photo_index}" if hit.time_s is None else f"frame?time_s={hit.time_s}"
    return f"{story_url(hit.story_id)}/{picture}"
