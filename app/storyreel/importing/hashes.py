"""Files' hashes, remembered so that a second import need not read a whole archive again."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path


def sha256_of(path: Path, cache_dir: Path) -> str:
    """An entry is named by all that a change to the file would alter, so none can go stale."""
    status = path.stat()
    version = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    entry = cache_dir / hashlib.sha256(ascii(version).encode()).hexdigest()
    # A cache that is missing, damaged or read-only only costs time.
    with suppress(OSError):
        if re.fullmatch(b"[0-9a-f]{64}", remembered := entry.read_bytes()):
            return remembered.decode()
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):
        cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry.write_text(sha256)
    return sha256
