"""The call that gives back a story's original files, in whole or in part."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import PurePath
from typing import Annotated, BinaryIO
from urllib.parse import quote

from fastapi import APIRouter, Depends, Header, Path, Request, Response
from fastapi.responses import StreamingResponse

from storyreel.api.context import CurrentContext
from storyreel.api.problems import error_response
from storyreel.api.queries import StoryId
from storyreel.errors import RangeError
from storyreel.store.records import UploadedFile

CHUNK_BYTES = 2**20
# A name is its sender's word, so it chooses only among types that no browser runs.
MEDIA_TYPES = {
    ".3gp": "video/3gpp",
    ".avi": "video/x-msvideo",
    ".m4v": "video/mp4",
    ".mkv": "video/x-matroska",
    ".mov": "video/quicktime",
    ".mp4": "video/mp4",
    ".ogv": "video/ogg",
    ".webm": "video/webm",
    ".jpg": "image/jpeg",
    **{f".{name}": f"image/{name}" for name in ("avif", "bmp", "gif", "heic", "jpeg", "png", "tiff", "webp")},
}
ONE_RANGE = re.compile(
    r"bytes=(?:(?P<first>\d{1,30})-(?P<last>\d{0,30})|-(?P<tail>\d{1,30}))", re.ASCII | re.IGNORECASE
)

router = APIRouter()


def _original(
    context: CurrentContext, story_id: StoryId, position: Annotated[int, Path(ge=0)]
) -> Iterator[tuple[UploadedFile, BinaryIO]]:
    """A dependency, so that the file is closed however the answer ends."""
    file, stream = context.library.open_original(story_id, position)
    with stream:
        yield file, stream


@router.get(
    "/stories/{story_id:id}/files/{position}",
    response_class=Response,
    responses={
        200: {"content": {"*/*": {}}},
        206: {"description": "The range asked for.", "content": {"*/*": {}}},
    },
)
def get_file(
    request: Request,
    original: Annotated[tuple[UploadedFile, BinaryIO], Depends(_original)],
    asked: Annotated[str, Header(alias="Range", examples=["bytes=0-999"])] = "",
    if_range: Annotated[str | None, Header(include_in_schema=False)] = None,
) -> Response:
    """The video or photo at this position in `files`, as it was sent."""
    file, stream = original
    headers = _headers(file)
    part = byte_range(asked, file.size_bytes) if if_range in (None, headers["ETag"]) else None
    if part is None:
        status, part = HTTPStatus.OK, range(file.size_bytes)
    elif part:
        status = HTTPStatus.PARTIAL_CONTENT
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{file.size_bytes}"
    else:
        refusal = error_response(RangeError(f"The range holds none of the file's {file.size_bytes:,} bytes."))
        refusal.headers["Content-Range"] = f"bytes */{file.size_bytes}"
        return refusal
    # The answer to HEAD has no body, and gigabytes would be read only to be dropped.
    body = () if request.method == "HEAD" else _read(stream, part)
    return StreamingResponse(body, status.value, headers | {"Content-Length": str(len(part))})


def byte_range(header: str, size_bytes: int) -> range | None:
    """None for the whole file, which also answers several ranges or a malformed one (RFC 9110, 14.2).

    Starlette does this only for files on this machine, and ours may be in a bucket.
    """
    if not (match := ONE_RANGE.fullmatch(header)):
        return None
    if match["tail"]:
        return range(max(size_bytes - int(match["tail"]), 0), size_bytes)
    return range(size_bytes)[int(match["first"]) : int(match["last"] or size_bytes) + 1]


def _headers(file: UploadedFile) -> dict[str, str]:
    return {
        "Content-Type": MEDIA_TYPES.get(PurePath(file.name).suffix.lower(), "application/octet-stream"),
        "Content-Disposition": f"inline; filename*=UTF-8''{quote(file.name, safe='')}",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "no-store",
        "Accept-Ranges": "bytes",
        "ETag": f'"{file.sha256}"',
    }


def _read(stream: BinaryIO, part: range) -> Iterator[bytes]:
    stream.seek(part.start)
    for start in part[::CHUNK_BYTES]:
        yield stream.read(min(CHUNK_BYTES, part.stop - start))
