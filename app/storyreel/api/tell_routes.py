"""The calls that take an upload and tell its story."""

import asyncio
import time
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from storyreel.api.context import Context, CurrentContext
from storyreel.api.queries import PhotosQuery, VideoQuery
from storyreel.api.schemas import Story, story_url
from storyreel.api.uploads import documented_body, submit_upload
from storyreel.store.records import Status
from storyreel.telling import choose_options
from storyreel_models.story import Kind, Options

MIN_PAUSE_S = 0.02
MAX_PAUSE_S = 0.5

router = APIRouter(prefix="/v1/stories", tags=["Tell"])


def _documented(kind: Kind) -> dict[str, Any]:
    return {
        "status_code": HTTPStatus.CREATED.value,
        "response_model": Story,
        "response_description": "The finished story.",
        "responses": {
            200: {"model": Story, "description": "The stored story of the same bytes, options and model."},
            202: {"model": Story, "description": "The unfinished story. Follow `Location` until it is done."},
        },
        "openapi_extra": documented_body(kind),
    }


@router.post("/video", **_documented(Kind.VIDEO))
async def tell_video(
    request: Request, context: CurrentContext, query: Annotated[VideoQuery, Query()]
) -> Response:
    """Tells the story of one video, in time order."""
    options = choose_options(Kind.VIDEO, query.writer, query.sentences, context.settings.writers)
    return await _tell(request, context, Kind.VIDEO, options, query.wait)


@router.post("/photos", **_documented(Kind.PHOTOS))
async def tell_photos(
    request: Request, context: CurrentContext, query: Annotated[PhotosQuery, Query()]
) -> Response:
    """Tells the story of some photos: one sentence each, in the order sent."""
    options = choose_options(Kind.PHOTOS, query.writer, None, context.settings.writers)
    return await _tell(request, context, Kind.PHOTOS, options, query.wait)


async def _tell(request: Request, context: Context, kind: Kind, options: Options, wait_s: float) -> Response:
    story_id, is_new = await submit_upload(request, context, kind, options)
    await _wait(request, context, story_id, wait_s)
    story = Story.of(await run_in_threadpool(context.library.stories.get, story_id))
    headers = {"Location": story_url(story_id)}
    if story.error:
        return story.error.response(headers)
    if story.status is not Status.DONE:
        status = HTTPStatus.ACCEPTED
    else:
        status = HTTPStatus.CREATED if is_new else HTTPStatus.OK
    return Response(story.model_dump_json(), status.value, headers, "application/json")


async def _wait(request: Request, context: Context, story_id: str, wait_s: float) -> None:
    """Asks the database less and less often, so that the answer is late by about 1% at most."""
    started = time.monotonic()
    while await run_in_threadpool(context.library.stories.is_unfinished, story_id):
        waited_s = time.monotonic() - started
        if waited_s >= wait_s or context.stopping.is_set() or await request.is_disconnected():
            return
        await asyncio.sleep(min(max(waited_s / 100, MIN_PAUSE_S), MAX_PAUSE_S))
