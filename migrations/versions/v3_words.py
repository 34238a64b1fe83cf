"""A full-text index of the stories' words, which the database keeps up to date, and wider ones for filters.

The words are already split and case-folded, so neither database is let to parse them in a way of its own.
"""

from alembic import op

revision = "3"
down_revision = "2"

_FILTERED = ("event_type", "activity", "kind", "status")

# FTS5 knows rows by integers, and a table's own rowids may change when it is vacuumed or dumped.
_ADD = """
    INSERT INTO story_words_keys (story_id) SELECT new.id WHERE new.words IS NOT NULL;
    INSERT INTO story_words (rowid, words)
        SELECT key, new.words FROM story_words_keys WHERE story_id = new.id;
"""
_REMOVE = """
    INSERT INTO story_words (story_words, rowid, words)
        SELECT 'delete', key, old.words FROM story_words_keys WHERE story_id = old.id;
    DELETE FROM story_words_keys WHERE story_id = old.id;
"""
# Until the index is merged, the words of a deleted story are only marked as gone, and stay in the file.
_ERASE = "INSERT INTO story_words (story_words) VALUES ('optimize');"

_SQLITE = (
    "CREATE TABLE story_words_keys (key INTEGER PRIMARY KEY, story_id TEXT NOT NULL UNIQUE)",
    """CREATE VIRTUAL TABLE story_words
        USING fts5(words, content='', detail=none, columnsize=0, tokenize='ascii')""",
    "INSERT INTO story_words_keys (story_id) SELECT id FROM stories WHERE words IS NOT NULL ORDER BY id",
    """INSERT INTO story_words (rowid, words)
        SELECT key, words FROM story_words_keys JOIN stories ON id = story_id ORDER BY key""",
    f"CREATE TRIGGER story_words_added AFTER INSERT ON stories BEGIN {_ADD} END",
    f"CREATE TRIGGER story_words_changed AFTER UPDATE OF words ON stories BEGIN {_REMOVE} {_ADD} END",
    f"""CREATE TRIGGER story_words_removed AFTER DELETE ON stories WHEN old.words IS NOT NULL
        BEGIN {_REMOVE} {_ERASE} END""",
)
_POSTGRES = (
    """ALTER TABLE stories ADD COLUMN story_words tsvector
        GENERATED ALWAYS AS (array_to_tsvector(string_to_array(btrim(words), ' '))) STORED""",
    # Or every query would read through a list of the latest stories' words.
    "CREATE INDEX story_words_gin ON stories USING gin (story_words) WITH (fastupdate = off)",
    "ANALYZE stories",
)


def upgrade() -> None:
    op.drop_index("ix_stories_created_at")
    op.drop_index("ix_stories_captured_local")
    op.create_index("ix_stories_id", "stories", ["id", "captured_local"])
    for first in _FILTERED:
        others = [other for other in _FILTERED if other != first]
        op.drop_index(f"ix_stories_{first}")
        op.create_index(f"ix_stories_{first}", "stories", [first, "id", "captured_local", *others])
    for statement in _SQLITE if op.get_bind().engine.name == "sqlite" else _POSTGRES:
        op.execute(statement)
