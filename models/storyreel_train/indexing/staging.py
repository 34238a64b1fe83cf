"""Puts a new bundle in a folder's place, and never at the cost of anything that a user put there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from storyreel_models.bundle import MANIFEST, VECTORS
from storyreel_models.errors import BundleError
from storyreel_train.datasets.json_files import read_json
from storyreel_train.features import file_sha256

RECEIPT = "written.json"
"""The digest of each file as it was written. While they match, all in the folder can be made again."""
_DISPOSABLE = {RECEIPT, MANIFEST, VECTORS}


def check_replaceable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise BundleError(f"{folder} is a file. A bundle needs a folder.")
    built = (folder / RECEIPT).exists()
    written = read_json(folder / RECEIPT, dict[str, str], "a list of a bundle's files") if built else {}
    for name, path in _files(folder):
        if built and name in _DISPOSABLE:
            continue
        if name not in written or written[name] != file_sha256(path):
            raise BundleError(
                f"{path} would be lost, since `index` did not write it as it is. Build in a new folder; "
                f"if {folder} is a bundle, `--base {folder}` starts from it."
            )


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `folder` only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        new, old = Path(scratch) / "new", Path(scratch) / "old"
        new.mkdir()
        yield new
        digests = {name: file_sha256(path) for name, path in _files(new) if name not in _DISPOSABLE}
        (new / RECEIPT).write_bytes(TypeAdapter(dict[str, str]).dump_json(digests, indent=2))
        # Embedding can take hours, and the folder may have been edited meanwhile.
        check_replaceable(folder)
        try:
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != ".DS_Store":
            yield path.relative_to(folder).as_posix(), path
