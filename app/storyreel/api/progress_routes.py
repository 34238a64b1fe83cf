"""The call that follows a story while it is told."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter, Depends
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from storyreel.api.context import CurrentContext
from storyreel.api.queries import StoryId
from storyreel.api.schemas import Progress, Story
from storyreel.errors import NotFoundError
from storyreel.jobs.worker import REPORT_EVERY_S
from storyreel.store.database import OUTAGES
from storyreel.store.records import UNFINISHED

router = APIRouter()


def _check_story(context: CurrentContext, story_id: StoryId) -> None:
    """Before the stream begins, while an error can still be the answer."""
    context.library.stories.standing(story_id)


@router.get(
    "/stories/{story_id:id}/progress",
    response_class=EventSourceResponse,
    dependencies=[Depends(_check_story)],
)
async def follow_progress(context: CurrentContext, story_id: StoryId) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `progress` at each change, then `done` or `failed` with the story.

    If the stream ends without either, ask again.
    """
    # From the database, which is all that this node shares with the one that tells the story.
    stories, sent = context.library.stories, None
    with suppress(NotFoundError, *OUTAGES):
        while not context.stopping.is_set():
            standing = await run_in_threadpool(stories.standing, story_id)
            if standing != sent:
                sent = standing
                yield ServerSentEvent(event="progress", data=Progress.at(standing))
            if standing.status not in UNFINISHED:
                story = Story.of(await run_in_threadpool(stories.get, story_id))
                if story.status not in UNFINISHED:  # Unless it has been queued again just now.
                    yield ServerSentEvent(event="failed" if story.error else "done", data=story)
                    return
            await asyncio.sleep(REPORT_EVERY_S)
