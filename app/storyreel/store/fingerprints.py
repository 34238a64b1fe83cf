"""How a submission finds the story of an equal one: the same bytes, options and model.

A fingerprint is unique, so that equal uploads at once make one story. Telling a story again can make it the
equal of another, and both must stay, each with its corrections. The later adds its id to the fingerprint.
"""

import hashlib
import json

import sqlalchemy as sa

from storyreel.store.records import Status, Submission
from storyreel.store.tables import files, stories
from storyreel_models.story import Kind


def fingerprint_of(submission: Submission, model_version: str) -> str:
    options, hashes = submission.options, [file.sha256 for file in submission.files]
    request = [submission.kind, options.writer, options.sentences, model_version, hashes]
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()


def set_fingerprint(connection: sa.Connection, story_id: str, fingerprint: str) -> None:
    holder = connection.scalar(sa.select(stories.c.id).filter_by(fingerprint=fingerprint))
    unique = fingerprint if holder in (None, story_id) else fingerprint + story_id
    connection.execute(sa.update(stories).filter_by(id=story_id).values(fingerprint=unique))


def twins(connection: sa.Connection, submission: Submission, fingerprint: str) -> list[str]:
    """The ids of the stories that answer the submission, best first. None of them has failed.

    An archive is imported again and again, so there any story of the same video will do.
    """
    is_equal = stories.c.fingerprint.startswith(fingerprint)
    query = (
        sa.select(stories.c.id)
        .where(stories.c.id.in_(sa.select(files.c.story_id).filter_by(sha256=submission.files[0].sha256)))
        .where(
            stories.c.status != Status.FAILED,
            stories.c.kind == Kind.VIDEO if submission.archived else is_equal,
        )
        .order_by(is_equal.desc(), sa.func.length(stories.c.fingerprint), stories.c.id)
    )
    return list(connection.scalars(query))
