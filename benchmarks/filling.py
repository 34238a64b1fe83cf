"""Writes made-up stories straight into a library's database, far faster than they could be told."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from ulid import ULID

from storyreel.store import tables
from storyreel.store.corrections import words_of

FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
BETWEEN_STORIES = timedelta(minutes=10)
SECONDS_A_FRAME = 5.0
_AT_ONCE = 250


@dataclass(frozen=True, slots=True)
class MadeUpVideo:
    title: str
    sentences: Sequence[str]
    frames: NDArray[Any] | None = None
    event_type: str = "other"
    activity: str | None = None
    captured_at: datetime | None = None


def made_up_sha256(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()


def fill(engine: sa.Engine, videos: Iterable[MadeUpVideo]) -> list[str]:
    """Their ids, in order."""
    story_ids: list[str] = []
    numbered = enumerate(videos)
    while batch := list(islice(numbered, _AT_ONCE)):
        made = [_rows(number, video) for number, video in batch]
        with engine.begin() as connection:
            for table in made[0]:
                connection.execute(sa.insert(table), [row for rows in made for row in rows[table]])
        story_ids += [rows[tables.stories][0]["id"] for rows in made]
    if engine.name == "postgresql":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # As it would by itself within a minute.
    return story_ids


def _rows(number: int, video: MadeUpVideo) -> dict[sa.Table, list[dict[str, Any]]]:
    created_at = FIRST_DAY + number * BETWEEN_STORIES
    story_id = str(ULID.from_datetime(created_at))
    duration_s = SECONDS_A_FRAME * len(video.sentences if video.frames is None else video.frames)
    clip_s = duration_s / len(video.sentences)
    story: dict[str, Any] = {
        **dict.fromkeys(["id", "fingerprint", "job_id"], story_id),
        **dict.fromkeys(["created_at", "finished_at"], created_at),
        "kind": "video",
        "writer": "retrieve",
        "model_version": "made up",
        "warnings": [],
        "status": "done",
        "progress": 1,
        "attempts": 1,
        "duration_s": duration_s,
        "title": video.title,
        "event_type": video.event_type,
        "activity": video.activity,
        "captured_local": video.captured_at,
        "words": words_of(video.title, video.sentences),
    }
    parts: dict[sa.Table, list[dict[str, Any]]] = {
        tables.files: [{"position": 0, "name": "a.mp4", "size_bytes": 1, "sha256": made_up_sha256(number)}],
        tables.sentences: [
            {
                "position": n,
                "text": text,
                "evidence": [text],
                "start_s": n * clip_s,
                "end_s": (n + 1) * clip_s,
            }
            for n, text in enumerate(video.sentences)
        ],
    }
    if video.frames is not None:
        parts[tables.embeddings] = [
            {
                "backbone": "made up",
                "dimensions": video.frames.shape[1],
                "times_s": np.arange(0, duration_s, SECONDS_A_FRAME).tolist(),
                "vectors": video.frames.astype("<f2", copy=False).tobytes(),
            }
        ]
    owned = {table: [row | {"story_id": story_id} for row in rows] for table, rows in parts.items()}
    return {tables.stories: [story], **owned}
