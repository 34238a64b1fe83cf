"""Reads what a search looks through."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from storyreel.store.filters import conditions
from storyreel.store.records import Filters
from storyreel.store.tables import embeddings, sentences, stories
from storyreel.store.timeline import positions_at
from storyreel_models.vectors import Vectors

_STORIES_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Passage:
    """A title or a sentence."""

    text: str
    is_corrected: bool


@dataclass(frozen=True, slots=True)
class Footage:
    story_id: str
    title: Passage
    sentences: list[Passage]
    frames: Vectors
    """Or photos, in order."""
    sentence_of_frame: NDArray[np.intp]
    times_s: NDArray[np.float64]
    """Empty for photos."""
    duration_s: float | None
    """None for photos."""


class FootageReader:
    """Leaves out any story that has been deleted since its id was read."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def editions(self, filters: Filters, newest: int | None = None) -> dict[str, str]:
        """For each told story that passes the filters, a text that changes whenever its frames do."""
        query = sa.select(stories.c.id, sa.cast(stories.c.finished_at, sa.Text)).where(
            stories.c.title.is_not(None), *conditions(filters, self._engine)
        )
        if newest:
            query = query.order_by(stories.c.id.desc()).limit(newest)
        return dict(self._rows(query))

    def frames(self, story_ids: Sequence[str]) -> Iterator[tuple[str, Vectors]]:
        for start in range(0, len(story_ids), _STORIES_AT_ONCE):
            query = sa.select(embeddings.c.story_id, embeddings.c.dimensions, embeddings.c.vectors)
            batch = story_ids[start : start + _STORIES_AT_ONCE]
            for row in self._rows(query.where(embeddings.c.story_id.in_(batch))):
                yield row.story_id, _vectors(row)

    def footage(self, story_ids: Sequence[str]) -> list[Footage]:
        told = sa.select(embeddings, stories.c.title, stories.c.is_title_corrected, stories.c.duration_s)
        rows = self._rows(told.join(stories).where(stories.c.id.in_(story_ids)).order_by(stories.c.id))
        lines = defaultdict(list)
        said = sa.select(*sentences.c["story_id", "text", "start_s", "corrected_moment"])
        for line in self._rows(said.where(sentences.c.story_id.in_(story_ids)).order_by("position")):
            lines[line.story_id].append(line)
        return [_footage(row, lines[row.story_id]) for row in rows if row.story_id in lines]

    def _rows(self, query: sa.Executable) -> Sequence[Any]:
        with self._engine.connect() as connection:
            return connection.execute(query).all()


def _vectors(row: sa.Row[Any]) -> Vectors:
    return np.frombuffer(row.vectors, "<f2").reshape(-1, row.dimensions).astype(np.float32)


def _footage(row: sa.Row[Any], lines: Sequence[sa.Row[Any]]) -> Footage:
    frames, times_s, sentence_of_frame = _vectors(row), np.array(row.times_s), np.arange(len(lines))
    if row.times_s:
        starts_s = np.array([line.start_s for line in lines])
        # Corrections can part a still shot and leave a sentence no frame. It borrows the one on show.
        times_s = np.union1d(times_s, np.delete(starts_s, positions_at(starts_s, times_s)))
        frames = frames[positions_at(row.times_s, times_s)]
        sentence_of_frame = positions_at(starts_s, times_s)
    title = Passage(row.title, row.is_title_corrected)
    passages = [Passage(line.text, line.corrected_moment is not None) for line in lines]
    return Footage(row.story_id, title, passages, frames, sentence_of_frame, times_s, row.duration_s)
