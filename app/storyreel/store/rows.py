"""A story's rows, as both those who read and those who write need them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from storyreel.errors import NotFoundError
from storyreel.store import tables
from storyreel.store.records import ArchivedFile, Submission, UploadedFile
from storyreel_models.story import Kind, Options, WriterName

stories = tables.stories


def no_such_story(story_id: str) -> NotFoundError:
    return NotFoundError(f"There is no story {story_id!r}. It may have been deleted.")


def lock_story(connection: sa.Connection, story_id: str) -> sa.Row[Any]:
    """By an update that changes nothing, since SQLite has no SELECT FOR UPDATE."""
    touch = sa.update(stories).filter_by(id=story_id).values(attempts=stories.c.attempts)
    if (row := connection.execute(touch.returning(stories)).first()) is None:
        raise no_such_story(story_id)
    return row


def load_submission(connection: sa.Connection, row: sa.Row[Any]) -> Submission:
    """While the story is being told again, with the options of that telling."""
    if row.next_writer:
        options = Options(WriterName(row.next_writer), row.next_sentences_asked)
    else:
        options = Options(WriterName(row.writer), row.sentences_asked)
    files = tuple(load_files(connection, [row.id])[row.id])
    copies = connection.execute(sa.select(tables.archived_files).filter_by(story_id=row.id))
    archived = tuple(ArchivedFile(copy.path, files[0].size_bytes, copy.modified_ns) for copy in copies)
    return Submission(Kind(row.kind), options, row.media_folder, files, archived)


def load_files(connection: sa.Connection, story_ids: Sequence[str]) -> dict[str, list[UploadedFile]]:
    files = defaultdict(list)
    for row in connection.execute(in_order(tables.files, story_ids)):
        files[row.story_id].append(UploadedFile(row.name, row.size_bytes, row.sha256))
    return files


def in_order(table: sa.Table, story_ids: Sequence[str]) -> sa.Executable:
    return sa.select(table).where(table.c.story_id.in_(story_ids)).order_by(table.c.position)


def insert_in_order(
    connection: sa.Connection, table: sa.Table, story_id: str, rows: Iterable[Mapping[str, object]]
) -> None:
    placed = [{"story_id": story_id, "position": position, **row} for position, row in enumerate(rows)]
    connection.execute(sa.insert(table), placed)
