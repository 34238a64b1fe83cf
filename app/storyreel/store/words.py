"""Finding a story by its words, with the same result in every database."""

import re
import unicodedata

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR

from storyreel.store.tables import stories

MAX_WORD_LENGTH = 200
"""As long as the longest query. Postgres cannot index a word of more than 2,046 bytes."""
MAX_SORTED = 1000
"""More matches than this are found sooner by walking from the newest story, than by sorting them all.

Postgres makes that choice itself. SQLite does not know how common a word is.
"""

# The migration makes these, for SQLAlchemy cannot describe them.
_index = sa.table("story_words", sa.column("rowid"), sa.column("story_words"))
_keys = sa.table("story_words_keys", sa.column("key"), sa.column("story_id"))
_vector = sa.column("story_words", TSVECTOR)


def split_words(text: str) -> list[str]:
    """Letters and digits only, so that nothing in a word means anything to either database."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return [word[:MAX_WORD_LENGTH] for word in words]


def searchable(text: str) -> str:
    """The form in which `contains_words` expects a story's text."""
    return f" {' '.join(split_words(text))} "


def contains_words(query: str, engine: sa.Engine) -> sa.ColumnElement[bool]:
    """Each of the query's words, whole, in any order and letter case. Without a word it matches nothing."""
    if not (words := split_words(query)):
        return sa.false()
    if engine.name != "sqlite":
        return _vector.bool_op("@@")(sa.cast(" & ".join(f"'{word}'" for word in words), TSQUERY))
    matches = sa.select(_index.c.rowid).where(_index.c.story_words.match(" ".join(f'"{w}"' for w in words)))
    with engine.connect() as connection:
        are_few = connection.scalar(matches.offset(MAX_SORTED).limit(1)) is None
    if are_few:
        return stories.c.id.in_(sa.select(_keys.c.story_id).where(_keys.c.key.in_(matches)))
    return sa.and_(*(sa.func.instr(stories.c.words, f" {word} ") > 0 for word in words))
