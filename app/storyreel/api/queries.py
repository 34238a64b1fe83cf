"""The parameters that the API takes."""

import re
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Annotated

from fastapi import Path, Request
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from starlette.convertors import StringConvertor, register_url_convertor

from storyreel.exports.formats import Format
from storyreel.store.records import Filters, Status
from storyreel_models.errors import InvalidOptionError
from storyreel_models.story import MAX_SENTENCES, WRITERS, Kind, WriterName

DEFAULT_WAIT_S = 120
MAX_WAIT_S = 3600
DEFAULT_PAGE_SIZE = 20
MAX_PAGE_SIZE = 200
MAX_HITS = 100
MAX_TEXT_LENGTH = 200
STORY_ID = re.compile(r"[0-9A-Z]{26}")


async def refuse_repeats(request: Request) -> None:
    """All but the last would be ignored, though the sender most likely meant any of them."""
    for name, count in Counter(name for name, _ in request.query_params.multi_items()).items():
        if count > 1:
            raise InvalidOptionError(
                f"{name[:MAX_TEXT_LENGTH]!r} is given {count} times. It takes one value."
            )


def _as_label(text: str) -> str:
    return "_".join(re.findall(r"[^\s\x00_-]+", text.lower()))


def _starting_with_a_day(text: str) -> str:
    """Pydantic would take `2026` for seconds since 1970."""
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        raise ValueError("write a date as 2026-06-14")
    return text


def _with_its_plus(text: str) -> str:
    """In a URL, the `+` of an offset arrives as a space unless it is escaped."""
    return re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", text)


def _as_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("the year is out of range") from error


def _as_cursor(text: str) -> str:
    if not STORY_ID.fullmatch(text):
        raise ValueError("send the `next_cursor` of the page before")
    return text


class _IdConvertor(StringConvertor):
    """With it, `/v1/stories/video` is not also the path of a story."""

    regex = STORY_ID.pattern


register_url_convertor("id", _IdConvertor())

StoryId = Annotated[str, Path(pattern=f"^{STORY_ID.pattern}$", examples=["01JGK3W5Q8X2M7T9B4C6D1E0FH"])]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Label = Annotated[Text, AfterValidator(_as_label)]
Instant = Annotated[
    datetime, BeforeValidator(_with_its_plus), BeforeValidator(_starting_with_a_day), AfterValidator(_as_utc)
]
Day = Annotated[date, BeforeValidator(_starting_with_a_day)]
AnyCase = BeforeValidator(str.lower)


class Parameters(BaseModel):
    # A misspelt filter that was ignored would return the wrong stories.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class TellQuery(Parameters):
    wait: float = Field(default=DEFAULT_WAIT_S, ge=0, le=MAX_WAIT_S)
    """Seconds to hold the request for the story, once the upload is in. 0 answers at once."""


def _writer_field(kind: Kind) -> str | None:
    """Documented as a choice, but checked by `choose_options`, as for the command line."""
    return Field(
        default=None,
        description="By default the first of these that the server has loaded. `retrieve` is the fastest.",
        json_schema_extra={"enum": list(WRITERS[kind])},
    )


class VideoQuery(TellQuery):
    writer: str | None = _writer_field(Kind.VIDEO)
    sentences: int | None = Field(default=None, ge=1, le=MAX_SENTENCES)
    """About how many. By default the video decides."""


class PhotosQuery(TellQuery):
    writer: str | None = _writer_field(Kind.PHOTOS)


class RetellQuery(TellQuery):
    writer: str | None = Field(default=None, json_schema_extra={"enum": list(WriterName)})
    """By default the story's own."""
    sentences: int | None = Field(default=None, ge=0, le=MAX_SENTENCES)
    """About how many, for a video. By default as many as were last asked for. 0 lets the video decide."""


class ExportQuery(Parameters):
    format: Annotated[Format, AnyCase]
    """WebVTT or SubRip subtitles, Markdown, or one web page with its pictures inside."""


class FilterQuery(Parameters):
    event_type: Label | None = Field(default=None, examples=["birthday"])
    """One of /v1/events, in any letter case."""
    activity: Label | None = None
    kind: Annotated[Kind, AnyCase] | None = None
    status: Annotated[Status, AnyCase] | None = None
    q: Text | None = Field(default=None, examples=["garden cake"])
    """Whole words that must all be in the title or the text, in any order and letter case."""
    created_after: Instant | None = Field(default=None, examples=["2027-01-02T10:00:00Z"])
    """Sent at or after this date or time, which is in UTC unless it says otherwise."""
    created_before: Instant | None = None
    captured_after: Day | None = Field(default=None, examples=["2026-06-01"])
    """Filmed on or after this day, by the camera's clock."""
    captured_before: Day | None = None
    sha256: Annotated[str, AnyCase, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """Told from a file with this hash."""

    def filters(self) -> Filters:
        return Filters(**self.model_dump(include=set(FilterQuery.model_fields)))


class ListQuery(FilterQuery):
    limit: int = Field(default=DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)
    cursor: Annotated[str, AfterValidator(_as_cursor)] | None = None


class SearchQuery(FilterQuery):
    q: Text = Field(examples=["blowing out candles"])
    """What the moment shows, or words of its story."""
    limit: int = Field(default=DEFAULT_PAGE_SIZE, ge=1, le=MAX_HITS)

    def filters(self) -> Filters:
        return replace(super().filters(), q=None)
