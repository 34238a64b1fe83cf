"""Which videos have had a story in a library, so that an import does not bring a deleted one back.

A server keeps no trace of what was deleted. This record lies on the machine that has the videos anyway.
"""

from contextlib import suppress
from pathlib import Path


class History:
    """An empty file for each hash, so that imports can run at once and be cut short anywhere.

    A user who has nowhere to keep it can still import.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, sha256: str) -> bool:
        with suppress(OSError):
            return (self._folder / sha256).exists()
        return False

    def add(self, sha256: str) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._folder / sha256).touch()
