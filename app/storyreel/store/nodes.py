"""Which processes share the database."""

import sqlalchemy as sa

from storyreel.store import tables

nodes = tables.nodes


class Roster:
    """A node shows that it lives by counting up. No clock is involved, so none needs to be right."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def beat(self, node_id: str, is_worker: bool) -> None:
        """Also joins, or joins again after being taken for dead."""
        with self._engine.begin() as connection:
            count = sa.update(nodes).where(nodes.c.id == node_id).values(beats=nodes.c.beats + 1)
            if not connection.execute(count).rowcount:
                connection.execute(sa.insert(nodes).values(id=node_id, is_worker=is_worker, beats=0))

    def beats(self) -> dict[str, int]:
        with self._engine.connect() as connection:
            return {row.id: row.beats for row in connection.execute(sa.select(nodes))}

    def count_workers(self) -> int:
        with self._engine.connect() as connection:
            return len(connection.execute(sa.select(nodes.c.id).where(nodes.c.is_worker)).all())

    def remove(self, node_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(sa.delete(nodes).where(nodes.c.id == node_id))
