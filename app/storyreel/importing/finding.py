"""Finds the videos in a tree of folders, as cameras, phones and disks leave them."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    {
        *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3gpp", ".3g2", ".f4v", ".mkv", ".webm", ".ogv", ".ogm"),
        *(".avi", ".divx", ".wmv", ".asf", ".flv", ".rm", ".rmvb", ".mxf", ".dv", ".h264", ".h265", ".hevc"),
        *(".mpg", ".mpeg", ".mpe", ".m2v", ".vob", ".vro", ".mod", ".tod", ".ts", ".mts", ".m2ts", ".m2t"),
    }
)
SOURCE_CODE_SUFFIXES = (".ts", ".mts", ".mod")
"""These are TypeScript's and Go's too."""
SNIFFED_BYTES = 4096

SKIPPED_FILE_PREFIXES = ("._", ".trashed-", ".pending-")
"""A Mac's notes on the file of the same name, and Android's deleted and half-written files."""
SKIPPED_FOLDERS = frozenset(
    {
        *("trash", "$recycle.bin", "recycler", "recycled", "#recycle", "@recycle", "network trash folder"),
        *("@eadir", "#snapshot", "@recently-snapshot", "__macosx", "lost+found", "system volume information"),
    }
)


def find_videos(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In order of their names. Links are followed, but no folder is entered twice, nor one above `root`."""
    entered = {root.resolve(), *root.resolve().parents}
    for folder, subfolders, names in os.walk(root, onerror=on_error, followlinks=True):
        candidates = sorted(name for name in subfolders if not _is_skipped_folder(name))
        subfolders.clear()
        for name in candidates:
            if (target := Path(folder, name).resolve()) not in entered:
                entered.add(target)
                subfolders.append(name)
        for name in sorted(names):
            try:
                if _is_video(path := Path(folder, name)):
                    yield path
            except OSError as error:
                on_error(error)


def _is_skipped_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in SKIPPED_FOLDERS


def _is_video(path: Path) -> bool:
    """A damaged one counts, so that the server can say what is wrong with it."""
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES or path.name.startswith(SKIPPED_FILE_PREFIXES):
        return False
    if not stat.S_ISREG(path.stat().st_mode):
        return False
    return suffix not in SOURCE_CODE_SUFFIXES or not _is_text(path)


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
    return bool(head) and b"\0" not in head
