"""The data folder, which several processes of one machine may share."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from ulid import ULID

from storyreel.errors import StartupError


def make_data_folder(data_dir: Path) -> None:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / "nodes").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StartupError(
            f"Cannot write to {data_dir}: {error.strerror}. Set STORYREEL_DATA_DIR."
        ) from error


@contextmanager
def node_folder(data_dir: Path, on_dead: Callable[[str], None]) -> Iterator[Path]:
    """A scratch folder, named by a new node id and locked for as long as this process lives.

    So a folder that is not locked is a dead node's, and a restart need not wait to be sure of that.
    """
    root = data_dir / "nodes"
    own = root / str(ULID())
    with ExitStack() as stack:
        with FileLock(root / "lock"):
            for folder in root.glob("*/"):
                if not _is_locked(folder):
                    on_dead(folder.name)
                    shutil.rmtree(folder, ignore_errors=True)
            own.mkdir()
            stack.callback(shutil.rmtree, own, ignore_errors=True)
            stack.enter_context(FileLock(own / "lock"))
        yield own


def _is_locked(folder: Path) -> bool:
    try:
        with FileLock(folder / "lock", blocking=False):
            return False
    except Timeout:
        return True
