"""Search as a node holds it: nothing is loaded until someone searches."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

import sqlalchemy as sa

from storyreel.store.records import Filters

if TYPE_CHECKING:
    from storyreel.search.hits import Hit
    from storyreel.search.searcher import Searcher


class LazySearch:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._searcher: Searcher | None = None
        self._loading = threading.Lock()

    def find(self, text: str, filters: Filters, limit: int) -> list[Hit]:
        from storyreel.search.searcher import Searcher

        with self._loading:
            self._searcher = self._searcher or Searcher(self._engine)
        return self._searcher.find(text, filters, limit)
