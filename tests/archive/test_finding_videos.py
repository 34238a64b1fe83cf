import hashlib
import os
from pathlib import Path

import pytest

from storyreel.importing.finding import find_videos
from storyreel.importing.hashes import sha256_of


def make(root, *names, content=b"\0video"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def found(root):
    errors = []
    videos = [path.relative_to(root).as_posix() for path in find_videos(root, errors.append)]
    return videos, [Path(error.filename).name for error in errors]


def test_videos_are_found_whatever_their_letter_case_depth_and_encoding(tmp_path):
    videos = [
        "..and then.Mp4",
        "a.3gp",
        os.fsdecode(b"f\xeate.AVI"),
        "BDMV/STREAM/00000.MTS",
        "x.mov/MOV001.MOD",
    ]
    make(tmp_path, *videos, "a.jpg", "x.mov/MOV001.MOI", "mp4")
    assert found(tmp_path) == (videos, [])


def test_what_systems_and_programs_leave_beside_videos_is_passed_over(tmp_path):
    make(tmp_path, "._a.mp4", ".trashed-17-a.mp4", "2019/@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4")
    make(tmp_path, *(f"{trash}/a.mp4" for trash in (".Trash-1000", ".Trashes", "$RECYCLE.BIN", "#recycle")))
    make(tmp_path, "site/app.ts", "site/go.mod", content=b"module site\n")
    os.mkfifo(tmp_path / "stream.mp4")
    assert found(tmp_path) == ([], [])


def test_a_folder_that_is_named_outright_is_entered_although_hidden(tmp_path):
    make(tmp_path, ".private/a.mp4")
    assert found(tmp_path / ".private") == (["a.mp4"], [])


def test_links_are_followed_once_and_never_upwards(tmp_path):
    make(tmp_path, "home/videos/2019/a.mp4", "home/private.mp4", "disk/b.mp4")
    root = tmp_path / "home/videos"
    for name, target in {
        "2019/loop": root,
        "again": root / "2019",
        "up": "..",
        "usb": tmp_path / "disk",
    }.items():
        (root / name).symlink_to(target)
    (root / "self").symlink_to("self")
    assert found(root) == (["2019/a.mp4", "usb/b.mp4"], [])


def test_what_cannot_be_read_is_reported_and_the_rest_found(tmp_path, monkeypatch):
    make(tmp_path, "locked/a.mp4", "open/b.mp4")
    (tmp_path / "gone.mp4").symlink_to("nowhere")

    def scandir(path, real=os.scandir):  # No permission stops root, who runs the tests in a container.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert found(tmp_path) == (["open/b.mp4"], ["gone.mp4", "locked"])


def test_a_file_is_hashed_again_only_once_it_has_changed(tmp_path, monkeypatch):
    video, cache = tmp_path / "a.mp4", tmp_path / "cache"
    video.write_bytes(b"first")
    first = sha256_of(video, cache)
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        assert sha256_of(video, cache) == first == hashlib.sha256(b"first").hexdigest()

    (tmp_path / "new").write_bytes(b"other")
    os.utime(tmp_path / "new", ns=(0, video.stat().st_mtime_ns))
    (tmp_path / "new").replace(video)
    assert sha256_of(video, cache) == hashlib.sha256(b"other").hexdigest()


@pytest.mark.parametrize("cache", ["cache", "a.mp4/cache"])
def test_a_damaged_or_unwritable_cache_does_no_harm(tmp_path, cache):
    make(tmp_path, "a.mp4")
    right = sha256_of(tmp_path / "a.mp4", tmp_path / "cache")
    next((tmp_path / "cache").iterdir()).write_text(right[:9])
    assert sha256_of(tmp_path / "a.mp4", tmp_path / cache) == right
