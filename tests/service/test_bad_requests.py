import errno
import os
import wave

import pytest
from service_support import (
    eventually,
    half_sent_upload,
    listed,
    media_entries,
    media_files,
    post_photos,
    post_video,
    problem,
)

from storyreel.api import uploads
from storyreel_models.story import MAX_PHOTOS


@pytest.fixture
def no_trace(client, data_dir):
    yield
    assert listed(client) == []
    eventually(lambda: not media_entries(data_dir))


@pytest.fixture
def not_videos(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("Buy candles.\n" * 100)
    with wave.open(str(tmp_path / "song.wav"), "wb") as song:
        song.setparams((1, 2, 8000, 0, "NONE", ""))
        song.writeframes(bytes(16000))
    return tmp_path


@pytest.mark.usefixtures("no_trace")
class TestRefusedWithoutTrace:
    @pytest.mark.parametrize("name", ["empty.mp4", "notes.mp4", "song.wav"])
    def test_what_is_not_a_video_even_without_waiting(self, client, not_videos, name):
        assert name in problem(post_video(client, not_videos / name, wait=0), 422, "unreadable_media")

    @pytest.mark.parametrize("kept_bytes", [0, 100, 10_000])
    def test_a_broken_photo_among_five(self, client, photos, tmp_path, kept_bytes):
        sent = list(photos.values())
        (tmp_path / "broken.jpg").write_bytes(sent[2].read_bytes()[:kept_bytes])
        sent[2] = tmp_path / "broken.jpg"
        assert "broken.jpg" in problem(post_photos(client, sent, wait=0), 422, "unreadable_media")

    def test_a_files_name_in_place_of_the_file(self, client):
        response = client.post("/v1/stories/video", files={"file": (None, "party.mp4")})
        assert "curl -F file=@NAME" in problem(response, 422, "unreadable_media")

    def test_too_many_photos(self, client, photos):
        response = post_photos(client, [photos["cat"]] * (MAX_PHOTOS + 1))
        assert str(MAX_PHOTOS) in problem(response, 422, "media_over_limit")

    @pytest.mark.parametrize(
        ("name", "value"),
        [("writer", "poet"), ("sentences", "0"), ("wait", "-1"), ("wait", "nan"), ("writter", "evidence")],
    )
    def test_a_bad_option(self, client, short_video, name, value):
        detail = problem(post_video(client, short_video, **{name: value}), 422, "invalid_option")
        assert name in detail
        assert value in detail

    @pytest.mark.parametrize(
        ("body", "cause"),
        [
            ({}, "not multipart"),
            ({"json": {"file": "party.mp4"}}, "not multipart"),
            ({"files": {"video": b"x"}}, "'video'"),
            ({"files": {"file": b"x"}, "data": {"writer": "retrieve"}}, "options in the URL"),
            ({"files": [("file", b"x"), ("file", b"y")]}, "one video"),
        ],
    )
    def test_a_wrong_form(self, client, body, cause):
        assert cause in problem(client.post("/v1/stories/video", **body), 422, "bad_upload")

    @pytest.mark.parametrize(
        ("body", "cause"),
        [
            (b"--x--\r\n", "no file"),
            (b"--x\r\nnot a header\r\n\r\n", "malformed"),
            (b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\ncut o', "closing boundary"),
        ],
    )
    def test_a_damaged_form(self, client, body, cause):
        headers = {"content-type": "multipart/form-data; boundary=x"}
        assert cause in problem(
            client.post("/v1/stories/video", content=body, headers=headers), 422, "bad_upload"
        )

    def test_a_declared_size_over_the_limit_before_the_body_is_sent(self, client):
        with half_sent_upload(client, declared_bytes=10**12) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 413")

    def test_an_undeclared_size_over_the_limit(self, serving):
        chunks = iter([b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n', bytes(5000)])
        headers = {"content-type": "multipart/form-data; boundary=x"}
        with serving(max_upload_bytes=4000) as client:
            response = client.post("/v1/stories/video", content=chunks, headers=headers)
        assert "4,000 bytes" in problem(response, 413, "upload_too_large")

    def test_a_client_that_hangs_up(self, client, data_dir):
        with half_sent_upload(client, sent_bytes=2 * uploads.BATCH_BYTES):
            eventually(lambda: any(file.stat().st_size for file in media_files(data_dir)))

    def test_a_client_that_falls_silent(self, client, monkeypatch):
        monkeypatch.setattr(uploads, "MAX_SILENCE_S", 0.05)
        with half_sent_upload(client) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 408")

    def test_a_writer_that_is_switched_off(self, serving, short_video):
        with serving(writers={"retrieve"}) as client:
            response = post_video(client, short_video, writer="evidence")
        assert "STORYREEL_WRITERS" in problem(response, 422, "invalid_option")

    def test_a_declared_size_that_would_fill_the_disk_before_the_body_is_sent(self, serving):
        with serving(max_upload_bytes=10**18) as client, half_sent_upload(client, 10**17) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 507")

    def test_an_upload_to_a_disk_that_proves_full_when_synced(self, client, short_video, monkeypatch):
        def no_space(descriptor):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", no_space)
        problem(post_video(client, short_video), 507, "disk_full")


def test_a_video_with_nothing_visible_fails_and_its_upload_is_not_kept(client, black_video, data_dir):
    assert "lens cap.mp4" in problem(post_video(client, black_video), 422, "nothing_visible")
    assert len(listed(client, status="failed")) == 1
    eventually(lambda: not media_entries(data_dir))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("event_type", "moon_landing"),
        ("kind", "audio"),
        ("limit", "0"),
        ("cursor", "page2"),
        ("created_after", "yesterday"),
        ("created_after", "2026"),
        ("captured_before", "0"),
        ("created_after", "0001-01-01T00:00:00+14:00"),
        ("event", "birthday"),
    ],
)
def test_a_bad_filter_is_named(client, name, value):
    assert value in problem(client.get("/v1/stories", params={name: value}), 422, "invalid_option")


def test_unknown_paths_and_methods_get_problem_documents(client):
    problem(client.get("/v2/stories"), 404, "not_found")
    problem(client.get("/v1/stories/%00"), 404, "not_found")
    problem(client.get(f"/v1/stories/{'0' * 26}/thumbnails/{10**30}"), 422, "invalid_option")
    for path, allowed in {
        "events": "GET",
        f"stories/{'0' * 26}": "DELETE, GET, PATCH",
        "stories/video": "POST",
    }.items():
        response = client.put(f"/v1/{path}")
        problem(response, 405, "method_not_allowed")
        assert response.headers["allow"] == allowed
