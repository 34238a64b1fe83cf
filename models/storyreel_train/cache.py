"""Arrays kept on disk by the content they came from, so that nothing is embedded twice."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import track
from safetensors.numpy import load, save

Item = TypeVar("Item")
Arrays = dict[str, NDArray[Any]]

_LOCK_WAIT_S = 120


class Cache:
    """Safe to share between processes. Each batch is committed, so a killed run resumes where it was."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or user_cache_path("storyreel")
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "features.sqlite"

    def map(
        self,
        label: str,
        items: Sequence[Item],
        key: Callable[[Item], str],
        compute: Callable[[Sequence[Item]], Sequence[Arrays]],
        batch_size: int,
    ) -> list[Arrays]:
        """`compute`'s result for each item. `key` must name the model as well as the item's content."""
        keys = [hashlib.sha256(key(item).encode()).digest() for item in items]
        with closing(sqlite3.connect(self._path, timeout=_LOCK_WAIT_S)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, value BLOB NOT NULL)")

            def stored(key: bytes) -> tuple[bytes] | None:
                query = "SELECT value FROM arrays WHERE key = ?"
                row: tuple[bytes] | None = database.execute(query, (key,)).fetchone()
                return row

            missing = [
                (key, item) for key, item in dict(zip(keys, items, strict=True)).items() if not stored(key)
            ]
            starts = range(0, len(missing), batch_size)
            for start in track(starts, label, console=Console(stderr=True), disable=not missing):
                batch = dict(missing[start : start + batch_size])
                values = [save(arrays) for arrays in compute(list(batch.values()))]
                with database:
                    database.executemany("REPLACE INTO arrays VALUES (?, ?)", zip(batch, values, strict=True))
            return [load(row[0]) for row in map(stored, keys) if row]
