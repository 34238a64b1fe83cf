"""Saves what was told, in place of any earlier telling but for its corrections."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from storyreel.store import tables
from storyreel.store.corrections import carry_over, corrected_lines, words_of
from storyreel.store.rows import insert_in_order
from storyreel_models.story import Story


def save_told(connection: sa.Connection, row: sa.Row[Any], story: Story, backbone_name: str) -> None:
    """`row` is the story's, and is locked, so that no correction comes between."""
    lines = carry_over(corrected_lines(connection, row.id), story.sentences)
    title = row.title if row.is_title_corrected else story.title
    event = row if row.is_event_corrected else story
    offset = story.captured_at.utcoffset() if story.captured_at else None
    connection.execute(
        sa.update(tables.stories)
        .filter_by(id=row.id)
        .values(
            title=title,
            event_type=event.event_type,
            event_score=event.event_score,
            activity=event.activity,
            duration_s=story.duration_s,
            captured_local=story.captured_at and story.captured_at.replace(tzinfo=None),
            captured_offset_s=None if offset is None else round(offset.total_seconds()),
            warnings=story.warnings,
            words=words_of(title, [line.sentence.text for line in lines]),
        )
    )
    for table in (tables.sentences, tables.thumbnails, tables.embeddings):
        connection.execute(sa.delete(table).filter_by(story_id=row.id))
    sentences = [asdict(line.sentence) | {"corrected_moment": line.corrected_moment} for line in lines]
    thumbnails = [{"jpeg": sentence.pop("thumbnail_jpeg")} for sentence in sentences]
    insert_in_order(connection, tables.sentences, row.id, sentences)
    insert_in_order(connection, tables.thumbnails, row.id, thumbnails)
    connection.execute(
        sa.insert(tables.embeddings).values(
            story_id=row.id,
            backbone=backbone_name,
            dimensions=story.embeddings.shape[1],
            times_s=story.frame_times_s,
            vectors=story.embeddings.astype("<f2").tobytes(),
        )
    )
