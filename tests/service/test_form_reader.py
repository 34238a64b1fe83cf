import hashlib
import os
import random
import sys
from contextlib import closing

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel.api.uploads import FormReader
from storyreel.store.incoming import SYNC_EVERY_BYTES
from storyreel.store.media import Upload
from storyreel.telling import display_name
from storyreel_models.story import Kind

CONTENT_TYPE = "multipart/form-data; boundary=edge"
near_boundaries = st.lists(st.sampled_from([b"\r\n", b"--", b"\r\n--edg", b"\r", b"x", b"\0"])).map(b"".join)


def assert_received_whole(root, contents, piece_bytes):
    files = [("files", (f"é {number}.jpg", content)) for number, content in enumerate(contents)]
    body = httpx.Request("POST", "/", files=files, headers={"content-type": CONTENT_TYPE}).read()
    upload = Upload("folder", root, min_free_bytes=0)
    with closing(FormReader(CONTENT_TYPE, Kind.PHOTOS, upload)) as form:
        for start in range(0, len(body), piece_bytes):
            form.write(body[start : start + piece_bytes])
        stored = upload.files(form.files())

        assert [("files", (file.name, file.path.read_bytes())) for file in stored] == files
        assert [(file.size_bytes, file.sha256) for file in form.files()] == [
            (len(content), hashlib.sha256(content).hexdigest()) for content in contents
        ]


@settings(max_examples=40)
@given(contents=st.lists(near_boundaries, min_size=1, max_size=3), piece_bytes=st.integers(1, 100))
def test_files_arrive_whole_however_the_body_is_cut(tmp_path_factory, contents, piece_bytes):
    assert_received_whole(tmp_path_factory.mktemp("media"), contents, piece_bytes)


def test_a_file_that_is_synced_on_the_way_arrives_whole(tmp_path):
    assert_received_whole(tmp_path, [random.Random(0).randbytes(SYNC_EVERY_BYTES + 2**21)], 2**20)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is given the advice")
@pytest.mark.parametrize(
    ("head", "size_bytes", "leaves"),
    [
        (b"\0\0\0 ftypisom", SYNC_EVERY_BYTES, True),
        (b"\0\0\0 ftypheic", 2**22, False),
        (b"\x1aE\xdf\xa3", SYNC_EVERY_BYTES, False),
    ],
)
def test_only_a_large_mp4_leaves_the_systems_cache(tmp_path, monkeypatch, head, size_bytes, leaves):
    advised, advise = [], os.posix_fadvise
    monkeypatch.setattr(os, "posix_fadvise", lambda *arguments: advised.append(advise(*arguments)))
    assert_received_whole(tmp_path, [head + bytes(size_bytes)], 2**20)
    assert bool(advised) == leaves


@given(st.text(st.characters() | st.sampled_from("/\\\x1b\0")))
def test_a_display_name_is_printable_and_has_no_folder(given_name):
    name = display_name(given_name)
    assert name.isprintable()
    assert not set(name) & set("/\\")
