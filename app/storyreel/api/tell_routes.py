"""The calls that tell a story: of an upload, of a video in an archive, or again."""

import asyncio
import time
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from storyreel.api.bodies import ArchivePath
from storyreel.api.body_limit import SmallJsonRoute
from storyreel.api.context import Context, CurrentContext
from storyreel.api.problems import problem_response
from storyreel.api.queries import PhotosQuery, RetellQuery, StoryId, VideoQuery
from storyreel.api.schemas import Story, story_url
from storyreel.api.uploads import documented_body, submit_upload
from storyreel.errors import UnavailableError
from storyreel.store.records import UNFINISHED, Status
from storyreel.telling import choose_options
from storyreel_models.story import Kind

MIN_PAUSE_S = 0.02
MAX_PAUSE_S = 0.5

router = APIRouter(prefix="/v1/stories", tags=["Tell"], route_class=SmallJsonRoute)

ANSWERS: dict[str, Any] = {
    "status_code": HTTPStatus.CREATED.value,
    "response_model": Story,
    "response_description": "The finished story.",
    "responses": {
        200: {"model": Story, "description": "The stored story of the same bytes, options and model."},
        202: {"model": Story, "description": "The unfinished story. Follow `Location` until it is done."},
    },
}


@router.post("/video", **ANSWERS, openapi_extra=documented_body(Kind.VIDEO))
async def tell_video(
    request: Request, context: CurrentContext, query: Annotated[VideoQuery, Query()]
) -> Response:
    """Tells the story of one video, in time order."""
    options = choose_options(Kind.VIDEO, query.writer, query.sentences, context.settings.writers)
    story_id, is_new = await submit_upload(request, context, Kind.VIDEO, options)
    return await _answer(request, context, story_id, is_new, query.wait)


@router.post("/photos", **ANSWERS, openapi_extra=documented_body(Kind.PHOTOS))
async def tell_photos(
    request: Request, context: CurrentContext, query: Annotated[PhotosQuery, Query()]
) -> Response:
    """Tells the story of some photos: one sentence each, in the order sent."""
    options = choose_options(Kind.PHOTOS, query.writer, None, context.settings.writers)
    story_id, is_new = await submit_upload(request, context, Kind.PHOTOS, options)
    return await _answer(request, context, story_id, is_new, query.wait)


@router.post("/video/in-place", **ANSWERS)
async def tell_video_in_place(
    request: Request, context: CurrentContext, query: Annotated[VideoQuery, Query()], video: ArchivePath
) -> Response:
    """Tells a video that the server reads where it lies, and never changes or deletes.

    If the video has a story already, that is the answer, whatever its options and model.
    """
    library, settings = context.library, context.settings
    options = choose_options(Kind.VIDEO, query.writer, query.sentences, settings.writers)

    def raise_if_stopping() -> None:
        if context.stopping.is_set():
            raise UnavailableError("The server is stopping. Ask again when it is back.")

    await run_in_threadpool(library.check_queue, Kind.VIDEO, settings.max_queued)
    story_id, is_new = await to_thread.run_sync(
        library.submit_in_place,
        Path(video.path),
        video.sha256,
        options,
        raise_if_stopping,
        limiter=context.checks[Kind.VIDEO],
    )
    return await _answer(request, context, story_id, is_new, query.wait)


@router.post("/{story_id:id}/retell", **ANSWERS)
async def retell_story(
    request: Request, context: CurrentContext, story_id: StoryId, query: Annotated[RetellQuery, Query()]
) -> Response:
    """Tells a stored story again with this server's model, under the same id and with its corrections.

    It stays as it is until the new telling replaces it, and also if that fails.
    """
    library, settings = context.library, context.settings
    told = await run_in_threadpool(library.stories.submission, story_id)
    writer = told.options.writer.value if query.writer is None else query.writer
    sentences = told.options.sentences if query.sentences is None else query.sentences or None
    options = choose_options(told.kind, writer, sentences, settings.writers)
    await run_in_threadpool(library.check_queue, told.kind, settings.max_queued)
    is_new = await run_in_threadpool(library.retell, story_id, told, options)
    return await _answer(request, context, story_id, is_new, query.wait)


async def _answer(request: Request, context: Context, story_id: str, is_new: bool, wait_s: float) -> Response:
    has_waited = await _wait(request, context, story_id, wait_s)
    story = Story.of(await run_in_threadpool(context.library.stories.get, story_id))
    headers = {"Location": story_url(story_id)}
    # A stored story may bear the error of an earlier try to tell it again, which is not this request's.
    if story.error and (is_new or has_waited or story.status is Status.FAILED):
        return problem_response(story.error, headers)
    if story.status is not Status.DONE:
        status = HTTPStatus.ACCEPTED
    else:
        status = HTTPStatus.CREATED if is_new else HTTPStatus.OK
    return Response(story.model_dump_json(), status.value, headers, "application/json")


async def _wait(request: Request, context: Context, story_id: str, wait_s: float) -> bool:
    """Whether it was unfinished. Asks less and less often, so that the answer is late by about 1% at most."""
    started, was_unfinished = time.monotonic(), False
    while (await run_in_threadpool(context.library.stories.standing, story_id)).status in UNFINISHED:
        waited_s, was_unfinished = time.monotonic() - started, True
        if waited_s >= wait_s or context.stopping.is_set() or await request.is_disconnected():
            break
        await asyncio.sleep(min(max(waited_s / 100, MIN_PAUSE_S), MAX_PAUSE_S))
    return was_unfinished
