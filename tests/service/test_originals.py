import logging
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_support import PATIENCE_S, post_photos, post_video, problem

from storyreel.api import file_routes


def test_a_video_comes_back_whole_or_in_any_part(client, short_video, monkeypatch):
    monkeypatch.setattr(file_routes, "CHUNK_BYTES", 1000)
    url = post_video(client, short_video, name='Zoë "1".MP4').json()["files"][0]["url"]
    content = short_video.read_bytes()

    whole = client.get(url)
    part = client.get(url, headers={"Range": "bytes=10-2509", "If-Range": whole.headers["etag"]})
    beyond = client.get(url, headers={"Range": f"bytes={len(content)}-"})

    assert (whole.status_code, whole.content, whole.headers["content-type"]) == (200, content, "video/mp4")
    assert (part.status_code, part.content) == (206, content[10:2510])
    assert part.headers["content-range"] == f"bytes 10-2509/{len(content)}"
    problem(beyond, 416, "range_not_satisfiable")
    assert beyond.headers["content-range"] == f"bytes */{len(content)}"
    assert client.get(url, headers={"Range": "bytes=10-", "If-Range": '"another"'}).content == content
    problem(client.get(f"{url[:-1]}1"), 404, "not_found")


def test_asking_for_the_headers_alone_reads_none_of_the_file(client, short_video, monkeypatch):
    url, reads = post_video(client, short_video).json()["files"][0]["url"], []
    monkeypatch.setattr(file_routes, "_read", lambda stream, part: reads.append(part) or ())

    assert (int(client.head(url).headers["content-length"]), reads) == (short_video.stat().st_size, [])


def test_no_name_makes_a_file_something_that_a_browser_runs(client, photos, tmp_path):
    named = [tmp_path / name for name in ("cat.html", "cat.svg", "cat.jpg")]
    for path in named:
        path.write_bytes(photos["cat"].read_bytes())

    answers = [client.get(file["url"]).headers for file in post_photos(client, named).json()["files"]]

    assert [headers["content-type"] for headers in answers] == ["application/octet-stream"] * 2 + [
        "image/jpeg"
    ]
    assert {headers["x-content-type-options"] for headers in answers} == {"nosniff"}


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 15))
def test_a_range_selects_the_bytes_that_it_names(first, last, size):
    for header, is_named in {
        f"bytes={first}-{last}": lambda n: first <= n <= last,
        f"bytes={first}-": lambda n: first <= n,
        f"bytes=-{last}": lambda n: n >= size - last,
    }.items():
        assert list(file_routes.byte_range(header, size)) == list(filter(is_named, range(size)))


@pytest.mark.parametrize(
    "header", ["", "bytes=-", "bytes=0-1,4-5", "lines=1-2", f"bytes={'9' * 5000}-"], ids=len
)
def test_any_other_range_is_the_whole_file(header):
    assert file_routes.byte_range(header, 10) is None


def test_a_paused_player_does_not_make_a_stopping_server_cancel_its_request(
    client, serving, short_video, tmp_path, caplog
):
    padding_bytes = 30 * 10**6  # More than the sockets hold.
    padded = tmp_path / "long.mp4"
    padded.write_bytes(
        short_video.read_bytes() + padding_bytes.to_bytes(4) + b"free" + bytes(padding_bytes - 8)
    )
    url = post_video(client, padded).json()["files"][0]["url"]

    with socket.socket() as player, serving() as other:
        player.settimeout(PATIENCE_S)
        player.connect((other.base_url.host, other.base_url.port))
        player.sendall(f"GET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert b" 200 " in player.recv(100)

    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
