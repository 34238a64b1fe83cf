"""People's corrections: how they are made, and how they outlive the telling that they were made in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from storyreel.errors import StoryUnfinishedError
from storyreel.store.records import Correction, SentenceEdit
from storyreel.store.rows import lock_story
from storyreel.store.tables import sentences, stories, thumbnails
from storyreel.store.timeline import positions_at
from storyreel.store.words import searchable
from storyreel_models.errors import InvalidOptionError
from storyreel_models.story import Sentence


@dataclass(frozen=True, slots=True)
class Line:
    sentence: Sentence
    corrected_moment: float | None = None
    """The second of the video, or the index of the photo, that a corrected sentence is about."""


def correct(connection: sa.Connection, story_id: str, correction: Correction) -> None:
    """What is sent back unchanged is no correction, so a later telling may still replace it."""
    story = lock_story(connection, story_id)
    if story.title is None:
        raise StoryUnfinishedError(f"This story is {story.status}, so it has no words to correct.")
    changes: dict[str, object] = {}
    if correction.title not in (None, story.title):
        changes |= {"title": correction.title, "is_title_corrected": True}
    if correction.event_type not in (None, story.event_type):
        event = {"event_type": correction.event_type, "event_score": 1, "activity": None}
        changes |= event | {"is_event_corrected": True}
    texts = _correct_sentences(connection, story_id, correction.sentences)
    words = words_of(correction.title or story.title, texts)
    connection.execute(sa.update(stories).filter_by(id=story_id).values(**changes, words=words))


def words_of(title: str, texts: Sequence[str]) -> str:
    return searchable(" ".join([title, *texts]))


def corrected_lines(connection: sa.Connection, story_id: str) -> list[Line]:
    is_its_picture = (thumbnails.c.story_id == story_id) & (thumbnails.c.position == sentences.c.position)
    query = (
        sa.select(sentences, thumbnails.c.jpeg)
        .join(thumbnails, is_its_picture)
        .where(sentences.c.story_id == story_id, sentences.c.corrected_moment.is_not(None))
        .order_by(sentences.c.position)
    )
    return [
        Line(Sentence(row.text, row.evidence, row.jpeg, photo_index=row.photo_index), row.corrected_moment)
        for row in connection.execute(query)
    ]


def carry_over(corrected: Sequence[Line], told: Sequence[Sentence]) -> list[Line]:
    """Each corrected line replaces the sentence that holds its moment. Both are in the story's order."""
    starts = [sentence.start_s or sentence.photo_index or 0 for sentence in told]
    held = defaultdict(list)
    for line in corrected:
        held[int(positions_at(starts, line.corrected_moment or 0))].append(line)
    return [line for n, sentence in enumerate(told) for line in _in_place_of(sentence, held[n])]


def _in_place_of(sentence: Sentence, corrected: Sequence[Line]) -> list[Line]:
    """Several share the clip, parted halfway between their moments. Each keeps its own picture."""
    if not corrected:
        return [Line(sentence)]
    halfways = [
        round(sum(pair) / 2, 3) for pair in pairwise(line.corrected_moment or 0 for line in corrected)
    ]
    spans = pairwise([sentence.start_s, *halfways, sentence.end_s])
    return [
        replace(line, sentence=replace(line.sentence, start_s=start_s, end_s=end_s))
        for line, (start_s, end_s) in zip(corrected, spans, strict=True)
    ]


def _correct_sentences(connection: sa.Connection, story_id: str, edits: Sequence[SentenceEdit]) -> list[str]:
    """The text of every sentence afterwards."""
    rows = connection.execute(sa.select(sentences).filter_by(story_id=story_id).order_by("position")).all()
    texts = [row.text for row in rows]
    for edit in edits:
        row = _edited_row(edit, rows)
        if edit.text != row.text:
            texts[edit.position] = edit.text
            update = sa.update(sentences).filter_by(story_id=story_id, position=edit.position)
            connection.execute(update.values(text=edit.text, corrected_moment=_moment(row)))
    return texts


def _edited_row(edit: SentenceEdit, rows: Sequence[sa.Row[Any]]) -> sa.Row[Any]:
    if edit.position >= len(rows):
        raise InvalidOptionError(
            f"There is no sentence {edit.position}. This story's positions run from 0 to {len(rows) - 1}."
        )
    row = rows[edit.position]
    for name in ("start_s", "end_s", "photo_index"):
        if (seen := getattr(edit, name)) not in (None, getattr(row, name)):
            raise InvalidOptionError(
                f"Sentence {edit.position} does not have {name} {seen}. Only its text can be corrected. "
                "If the story was told again meanwhile, read it again."
            )
    return row


def _moment(row: sa.Row[Any]) -> float:
    """Set once, so that it does not drift as one telling after another moves the clip's edges."""
    if row.corrected_moment is not None:
        return float(row.corrected_moment)
    return float((row.start_s + row.end_s) / 2 if row.photo_index is None else row.photo_index)
