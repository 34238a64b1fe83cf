"""Finding a story by its words, with the same result in every database."""

import re
import unicodedata

import sqlalchemy as sa

from storyreel.store import tables


def searchable(text: str) -> str:
    """The form in which `contains_words` expects a story's text."""
    return f" {' '.join(_words(text))} "


def contains_words(query: str) -> sa.ColumnElement[bool]:
    """Each of the query's words, whole, in any order and letter case. Without a word it matches nothing."""
    matches = [tables.stories.c.words.contains(f" {word} ") for word in _words(query)]
    return sa.and_(*matches) if matches else sa.false()


def _words(text: str) -> list[str]:
    """Letters and digits only, which also keeps LIKE's wildcards out."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
