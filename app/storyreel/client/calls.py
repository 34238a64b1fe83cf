"""The API's calls."""

import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import httpx
from ulid import ULID

from storyreel.api.schemas import (
    EventList,
    Health,
    LibraryIdentity,
    Moment,
    MomentList,
    Story,
    StoryPage,
    story_url,
)
from storyreel.client.connection import TIMEOUT, Connection
from storyreel.client.errors import ClientError, StoryFailedError
from storyreel.plain_text import one_line
from storyreel.store.records import UNFINISHED

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 100
MIN_PAUSE_S = 0.05
MAX_PAUSE_S = 2.0
# Before it answers, the server may have to hash a large video, or copy it to a bucket.
SUBMIT_TIMEOUT = httpx.Timeout(3600, connect=TIMEOUT.connect, write=TIMEOUT.write)

FilePath = str | os.PathLike[str]


class Filters(TypedDict, total=False):
    """A story must pass all that are not None. A range includes its `after` and excludes its `before`."""

    event_type: str | None
    activity: str | None
    kind: str | None
    status: str | None
    created_after: datetime | date | str | None
    created_before: datetime | date | str | None
    captured_after: date | str | None
    captured_before: date | str | None
    sha256: str | None


class Client:
    """A call that tells a story waits for it as `wait` does, unless it is given `wait=False`."""

    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        """By default from STORYREEL_URL, or else this machine's port 8000, and from STORYREEL_API_KEY."""
        url = url or os.environ.get("STORYREEL_URL") or DEFAULT_URL
        api_key = os.environ.get("STORYREEL_API_KEY", "") if api_key is None else api_key
        self._connection = Connection(url.strip(), api_key.strip())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def ping(self) -> None:
        """Returns if the server is ready for work."""
        self._connection.fetch(Health, "GET", "/readyz")

    def library_id(self) -> str:
        """The same for as long as the server keeps its database."""
        return self._connection.fetch(LibraryIdentity, "GET", "/v1/library").id

    def tell_video(
        self, path: FilePath, *, writer: str | None = None, sentences: int | None = None, wait: bool = True
    ) -> Story:
        """Uploads the video, a piece at a time."""
        with Path(path).open("rb") as file:
            files = {"file": (_name(path), file)}
            return self._tell("/v1/stories/video", writer, sentences, wait, files=files)

    def tell_photos(
        self, paths: Sequence[FilePath], *, writer: str | None = None, wait: bool = True
    ) -> Story:
        """A sentence for each photo, in this order."""
        with ExitStack() as stack:
            files = [("files", (_name(path), stack.enter_context(Path(path).open("rb")))) for path in paths]
            return self._tell("/v1/stories/photos", writer, None, wait, files=files)

    def tell_in_place(
        self,
        path: FilePath,
        *,
        sha256: str | None = None,
        writer: str | None = None,
        sentences: int | None = None,
        wait: bool = True,
    ) -> Story:
        """The video at this path on the server, below its archive folders, and only if it has this hash."""
        body = {"path": os.fspath(path), "sha256": sha256}
        return self._tell("/v1/stories/video/in-place", writer, sentences, wait, json=body)

    def retell(
        self, story_id: str, *, writer: str | None = None, sentences: int | None = None, wait: bool = True
    ) -> Story:
        """Tells a stored story again, and keeps its id, its corrections and each option left out."""
        return self._tell(f"{_path(story_id)}/retell", writer, sentences, wait)

    def get(self, story_id: str) -> Story:
        return self._connection.fetch(Story, "GET", _path(story_id))

    def wait(self, story_id: str, timeout_s: float = math.inf) -> Story:
        """The finished story, or `StoryFailedError`."""
        started = time.monotonic()
        while (story := self.get(story_id)).status in UNFINISHED:
            waited_s = time.monotonic() - started
            if waited_s >= timeout_s:
                raise ClientError("timed_out", f"Story {story_id} is still {story.status}. Ask again later.")
            time.sleep(min(max(waited_s / 20, MIN_PAUSE_S), MAX_PAUSE_S, timeout_s - waited_s))
        if story.error:
            raise StoryFailedError(story.error.code, story.error.detail)
        return story

    def stories(self, q: str | None = None, **filters: Unpack[Filters]) -> Iterator[Story]:
        """Newest first, each page fetched when it is reached. `q` keeps those that have all its words."""
        params: dict[str, object] = {"q": q, "limit": PAGE_SIZE, **filters}
        while True:
            page = self._connection.fetch(StoryPage, "GET", "/v1/stories", params=params)
            yield from page.items
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def search(self, q: str, *, limit: int | None = None, **filters: Unpack[Filters]) -> list[Moment]:
        """Moments inside videos and photos, by meaning, best first."""
        params = {"q": q, "limit": limit, **filters}
        return self._connection.fetch(MomentList, "GET", "/v1/search", params=params).items

    def events(self) -> dict[str, int]:
        """Every event type, with its count of stories."""
        events = self._connection.fetch(EventList, "GET", "/v1/events").items
        return {event.event_type: event.count for event in events}

    def correct(
        self,
        story_id: str,
        *,
        title: str | None = None,
        event_type: str | None = None,
        sentences: Mapping[int, str] | None = None,
    ) -> Story:
        """`sentences` gives new texts by their positions, from 0."""
        texts = sentences and [{"position": position, "text": text} for position, text in sentences.items()]
        changes = {"title": title, "event_type": event_type, "sentences": texts or None}
        body = {name: value for name, value in changes.items() if value is not None}
        return self._connection.fetch(Story, "PATCH", _path(story_id), json=body)

    def export(self, story_id: str, format: str) -> str:
        """The text of a file in this format: `vtt`, `srt`, `md` or `html`."""
        with self._connection.stream("GET", f"{_path(story_id)}/export", params={"format": format}) as answer:
            return answer.read().decode()

    def export_library(self, q: str | None = None, **filters: Unpack[Filters]) -> Iterator[str]:
        """A line of JSON for each story, as it arrives, without the line's end."""
        with self._connection.stream("GET", "/v1/export", params={"q": q, **filters}) as answer:
            yield from answer.iter_lines()

    def delete(self, story_id: str) -> None:
        """A video that was read in place stays where it is."""
        with self._connection.stream("DELETE", _path(story_id)) as answer:
            answer.read()

    def _tell(self, path: str, writer: str | None, sentences: int | None, wait: bool, **body: Any) -> Story:  # noqa: ANN401
        params = {"writer": writer, "sentences": sentences, "wait": 0}
        story = self._connection.fetch(Story, "POST", path, params=params, timeout=SUBMIT_TIMEOUT, **body)
        return self.wait(story.id) if wait and story.status in UNFINISHED else story


def _path(story_id: str) -> str:
    try:
        return story_url(str(ULID.from_str(story_id.upper())))
    except ValueError as error:
        raise ClientError(
            "bad_id", f"{story_id!r} is not a story's id, which has 26 letters and digits."
        ) from error


def _name(path: FilePath) -> str:
    return one_line(Path(path).name)
