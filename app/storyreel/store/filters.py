"""The filters of the list and of search, as SQL."""

import operator
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

import sqlalchemy as sa
from ulid import ULID

from storyreel.store.records import Filters
from storyreel.store.tables import files, stories
from storyreel.store.words import contains_words


def conditions(filters: Filters, engine: sa.Engine) -> Iterator[sa.ColumnElement[bool]]:
    for column, compare, value in (
        (stories.c.event_type, operator.eq, filters.event_type),
        (stories.c.activity, operator.eq, filters.activity),
        (stories.c.kind, operator.eq, filters.kind),
        (stories.c.status, operator.eq, filters.status),
        (stories.c.id, operator.ge, _first_id(filters.created_after)),
        (stories.c.id, operator.lt, _first_id(filters.created_before)),
        (stories.c.captured_local, operator.ge, _midnight(filters.captured_after)),
        (stories.c.captured_local, operator.lt, _midnight(filters.captured_before)),
    ):
        if value is not None:
            yield compare(column, value)
    if filters.sha256:
        yield stories.c.id.in_(sa.select(files.c.story_id).filter_by(sha256=filters.sha256))
    if filters.q:
        yield contains_words(filters.q, engine)


def _first_id(instant: datetime | None) -> str | None:
    """An id begins with the millisecond of its story's creation, so the list's own order finds a date."""
    if instant is None:
        return None
    milliseconds = -((datetime.fromtimestamp(0, UTC) - instant) // timedelta(milliseconds=1))
    return str(ULID.from_bytes(max(milliseconds, 0).to_bytes(6) + bytes(10)))


def _midnight(day: date | None) -> datetime | None:
    return None if day is None else datetime.combine(day, time.min)
