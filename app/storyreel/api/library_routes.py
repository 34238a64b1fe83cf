"""The calls that find, read, correct and delete stored stories."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from storyreel.api import file_routes, progress_routes
from storyreel.api.bodies import StoryChange
from storyreel.api.body_limit import SmallJsonRoute
from storyreel.api.context import CurrentContext
from storyreel.api.queries import ListQuery, StoryId
from storyreel.api.schemas import Event, EventList, LibraryIdentity, Story, StoryPage

MAX_SQL_INTEGER = 2**31 - 1

router = APIRouter(prefix="/v1", tags=["Library"], route_class=SmallJsonRoute)
router.include_router(file_routes.router)
router.include_router(progress_routes.router)


class JpegResponse(Response):
    media_type = "image/jpeg"

    def __init__(self, jpeg: bytes, status_code: int = 200) -> None:
        private = {"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin"}
        super().__init__(jpeg, status_code, private)


@router.get("/stories")
def list_stories(context: CurrentContext, query: Annotated[ListQuery, Query()]) -> StoryPage:
    """Newest first. A story must pass every filter that is given."""
    page = context.library.find(query.filters(), query.limit, query.cursor)
    return StoryPage(items=[Story.of(story) for story in page.stories], next_cursor=page.next_cursor)


@router.get("/stories/{story_id:id}")
def get_story(context: CurrentContext, story_id: StoryId) -> Story:
    """The story, in whatever status it has."""
    return Story.of(context.library.stories.get(story_id))


@router.patch("/stories/{story_id:id}")
def correct_story(context: CurrentContext, story_id: StoryId, change: StoryChange) -> Story:
    """Corrects the title, the event type or sentences. Corrections outlive telling the story again."""
    context.library.correct(story_id, change.correction())
    return Story.of(context.library.stories.get(story_id))


@router.delete("/stories/{story_id:id}", status_code=204)
def delete_story(context: CurrentContext, story_id: StoryId) -> None:
    """Removes the story with its upload, thumbnails and vectors, and cancels it if it runs."""
    context.library.delete(story_id)


@router.get("/stories/{story_id:id}/thumbnails/{position}", response_class=JpegResponse)
def get_thumbnail(
    context: CurrentContext, story_id: StoryId, position: Annotated[int, Path(ge=0, le=MAX_SQL_INTEGER)]
) -> JpegResponse:
    """The picture that the sentence at this position was written from."""
    return JpegResponse(context.library.stories.thumbnail(story_id, position))


@router.get("/events")
def list_events(context: CurrentContext) -> EventList:
    """Every event type, with its count of stories."""
    counts = context.library.events()
    return EventList(items=[Event(event_type=name, count=count) for name, count in counts.items()])


@router.get("/library")
def identify_library(context: CurrentContext) -> LibraryIdentity:
    """Which library this is, for a program that keeps notes on it."""
    return LibraryIdentity(id=context.library.stories.library_id())
