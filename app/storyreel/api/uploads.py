"""Streams a multipart body to disk. FastAPI's own forms would read it all, and write it twice."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from typing import Any

from anyio import to_thread
from fastapi import Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from storyreel.api.context import Context
from storyreel.errors import (
    BadUploadError,
    UnavailableError,
    UploadStalledError,
    UploadTooLargeError,
)
from storyreel.store.incoming import IncomingFile
from storyreel.store.media import Upload
from storyreel.store.records import Submission, UploadedFile
from storyreel.telling import check_photo_count, display_name
from storyreel_models.errors import UnreadableMediaError
from storyreel_models.story import MAX_PHOTOS, Kind, Options

FIELDS = {Kind.VIDEO: "file", Kind.PHOTOS: "files"}
BATCH_BYTES = 2 * 2**20
MAX_SILENCE_S = 60
NOTICE_STOP_WITHIN_S = 0.25


async def submit_upload(request: Request, context: Context, kind: Kind, options: Options) -> tuple[str, bool]:
    """As `Library.submit`. Nothing stays on disk unless a new story comes of it."""
    library, settings = context.library, context.settings
    declared_bytes = int(request.headers.get("content-length", 0))
    _check_size(declared_bytes, settings.max_upload_bytes)
    await run_in_threadpool(library.check_queue, kind, settings.max_queued)
    try:
        async with contextmanager_in_threadpool(library.media.new_upload(declared_bytes)) as upload:
            with closing(FormReader(request.headers.get("content-type"), kind, upload)) as form:
                await _feed(form, _batches(request, settings.max_upload_bytes), context.stopping)
            submission = Submission(kind, options, upload.folder, form.files())
            with form.explaining_text():
                await to_thread.run_sync(
                    library.check_upload, upload, submission, limiter=context.checks[kind]
                )
            return await run_in_threadpool(library.submit, upload, submission)
    except FormParserError as error:
        raise BadUploadError(f"The multipart body is malformed: {error}. {_how_to_send(kind)}") from error


def documented_body(kind: Kind) -> dict[str, Any]:
    """The request body for OpenAPI, which cannot see it in the route's signature."""
    file = {"type": "string", "format": "binary"}
    photos = {"type": "array", "items": file, "minItems": 1, "maxItems": MAX_PHOTOS}
    properties = {FIELDS[kind]: file if kind is Kind.VIDEO else photos}
    schema = {"type": "object", "required": [FIELDS[kind]], "properties": properties}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


class FormReader:
    """Takes the body in pieces of any size, and writes each of its files into a media folder."""

    def __init__(self, content_type: str | None, kind: Kind, upload: Upload) -> None:
        media_type, parameters = parse_options_header(content_type)
        if media_type != b"multipart/form-data" or not parameters.get(b"boundary"):
            raise BadUploadError(f"The body is not multipart/form-data with a boundary. {_how_to_send(kind)}")
        self._kind = kind
        self._upload = upload
        self._files: list[UploadedFile] = []
        self._incoming: IncomingFile | None = None
        self._header_name = bytearray()
        self._header_value = bytearray()
        self._headers: dict[bytes, bytes] = {}
        self._is_complete = False
        self._are_all_named = True
        self._parser = MultipartParser(
            parameters[b"boundary"],
            {
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_file,
                "on_part_data": self._write_file,
                "on_part_end": self._end_file,
                "on_end": self._end_form,
            },
        )

    def write(self, data: bytes) -> None:
        self._parser.write(data)

    def files(self) -> tuple[UploadedFile, ...]:
        if not self._files and self._incoming is None:
            raise BadUploadError(f"The body holds no file. {_how_to_send(self._kind)}")
        if not self._is_complete:
            raise BadUploadError("The body ends before its closing boundary. Send the whole of it again.")
        return tuple(self._files)

    @contextmanager
    def explaining_text(self) -> Iterator[None]:
        """`curl -F file=party.mp4`, without the @, sends the name in place of the file."""
        try:
            yield
        except UnreadableMediaError as error:
            if self._are_all_named:
                raise
            raise UnreadableMediaError(f"{error} It may be text. {_how_to_send(self._kind)}") from error

    def close(self) -> None:
        if self._incoming:
            self._incoming.close()

    def _end_header(self) -> None:
        self._headers[bytes(self._header_name).lower()] = bytes(self._header_value)
        self._header_name.clear()
        self._header_value.clear()

    def _begin_file(self) -> None:
        _, disposition = parse_options_header(self._headers.pop(b"content-disposition", None))
        self._headers.clear()
        field = disposition.get(b"name", b"").decode(errors="replace")
        position = len(self._files)
        if field != FIELDS[self._kind]:
            raise BadUploadError(f"The form has an unexpected field {field!r}. {_how_to_send(self._kind)}")
        if self._kind is Kind.VIDEO and position > 0:
            raise BadUploadError("A story takes one video. Send each in a request of its own.")
        check_photo_count(position + 1)
        name = display_name(disposition.get(b"filename", b"").decode(errors="replace"))
        self._are_all_named &= b"filename" in disposition
        self._incoming = self._upload.create(position, name or f"file {position + 1}")

    def _write_file(self, data: bytes, start: int, end: int) -> None:
        assert self._incoming, "the parser reports a part's headers before its data"
        self._incoming.write(memoryview(data)[start:end])

    def _end_file(self) -> None:
        assert self._incoming, "the parser reports a part's headers before its end"
        self._files.append(self._incoming.finish())

    def _end_form(self) -> None:
        self._is_complete = True


async def _feed(form: FormReader, batches: AsyncIterator[bytes], stopping: threading.Event) -> None:
    """A thread hashes and writes one batch while the event loop receives the next."""
    upcoming = asyncio.ensure_future(anext(batches, b""))
    try:
        while batch := await _unless_stopping(upcoming, stopping):
            upcoming = asyncio.ensure_future(anext(batches, b""))
            await run_in_threadpool(form.write, batch)
    finally:
        upcoming.cancel()


async def _unless_stopping(batch: asyncio.Future[bytes], stopping: threading.Event) -> bytes:
    while not stopping.is_set():
        await asyncio.wait([batch], timeout=NOTICE_STOP_WITHIN_S)
        if batch.done():
            return batch.result()
    raise UnavailableError("The server is stopping. Send the upload again when it is back.")


async def _batches(request: Request, limit_bytes: int) -> AsyncIterator[bytes]:
    chunks: list[bytes] = []
    received_bytes = batched_bytes = 0
    stream = request.stream()
    while chunk := await _next_chunk(stream):
        chunks.append(chunk)
        received_bytes += len(chunk)
        _check_size(received_bytes, limit_bytes)
        if received_bytes - batched_bytes >= BATCH_BYTES:
            yield b"".join(chunks)
            chunks, batched_bytes = [], received_bytes
    yield b"".join(chunks)


async def _next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(MAX_SILENCE_S):
            return await anext(stream, b"")
    except TimeoutError as error:
        raise UploadStalledError(f"Nothing arrived for {MAX_SILENCE_S} s. Send the upload again.") from error
    except ClientDisconnect as error:
        raise BadUploadError("The client hung up before the upload was complete.") from error


def _check_size(size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise UploadTooLargeError(
            f"The upload is over this server's limit of {limit_bytes:,} bytes. "
            "Send less, or raise STORYREEL_MAX_UPLOAD_BYTES."
        )


def _how_to_send(kind: Kind) -> str:
    field = FIELDS[kind]
    return f"Send the {kind} in the field `{field}`, as `curl -F {field}=@NAME` does, and options in the URL."
