import json
import socket
import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from service_support import PATIENCE_S

from storyreel.api.queries import FilterQuery
from storyreel.client import (
    Client,
    ClientError,
    Filters,
    ProblemError,
    StoryFailedError,
    UnreachableError,
    calls,
)


@pytest.fixture
def storyreel(client):
    with Client(str(client.base_url)) as storyreel:
        yield storyreel


@contextmanager
def answering(status):
    """The address of a server that is not Storyreel."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"


def test_importing_the_client_loads_no_heavy_library():
    heavy = {"av", "dbos", "fastapi", "numpy", "PIL", "sqlalchemy", "starlette", "torch"}
    script = f"import sys, storyreel.client, storyreel.importing.report; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=PATIENCE_S) == "set()\n"


def test_the_client_has_every_filter_of_the_api():
    assert Filters.__annotations__.keys() | {"q"} == FilterQuery.model_fields.keys()


def test_a_story_from_its_telling_to_its_deletion(storyreel, video):
    story = storyreel.tell_video(video, writer="retrieve", sentences=5)
    assert (story.status, story.files[0].name) == ("done", "slides.mp4")
    assert storyreel.get(story.id) == story

    storyreel.correct(story.id, title="Lift-off", event_type="other", sentences={1: "Mia drinks cocoa."})
    again = storyreel.retell(story.id, sentences=2)
    assert (again.id, again.title, again.finished_at > story.finished_at) == (story.id, "Lift-off", True)
    assert "Mia drinks cocoa." in storyreel.export(story.id, "srt")
    assert [json.loads(line)["id"] for line in storyreel.export_library("cocoa")] == [story.id]
    assert storyreel.events()["other"] == 1
    assert 8 <= storyreel.search("a tabby cat", limit=1, kind="video")[0].time_s < 12

    storyreel.delete(story.id)
    with pytest.raises(ProblemError, match="deleted") as raised:
        storyreel.get(story.id)
    assert (raised.value.code, raised.value.retry_after_s) == ("not_found", None)


def test_the_list_goes_on_through_its_pages(storyreel, photos, monkeypatch):
    told = [storyreel.tell_photos([photos[name]]) for name in ("cat", "rocket", "coffee")]
    monkeypatch.setattr(calls, "PAGE_SIZE", 2)

    assert list(storyreel.stories(created_before=datetime.now(UTC))) == told[::-1]
    assert list(storyreel.stories(kind="video")) == []


def test_a_wait_ends_at_its_timeout_or_with_the_storys_failure(storyreel, stage, black_video):
    stage.curtain_up.clear()
    story = storyreel.tell_video(black_video, wait=False)
    with pytest.raises(ClientError, match="still"):
        storyreel.wait(story.id, timeout_s=0.01)

    stage.curtain_up.set()
    with pytest.raises(StoryFailedError) as raised:
        storyreel.wait(story.id)
    assert raised.value.code == "nothing_visible"


def test_an_upload_is_never_held_in_memory_and_its_early_refusal_is_heard(serving, tmp_path):
    with (path := tmp_path / "large.mp4").open("wb") as file:
        file.truncate(100 * 10**6)
    with serving(max_upload_bytes=1000) as http, Client(str(http.base_url)) as storyreel:
        tracemalloc.start()
        with pytest.raises(ProblemError) as raised:
            storyreel.tell_video(path)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert (raised.value.code, peak_bytes < 50 * 10**6) == ("upload_too_large", True)


@pytest.mark.parametrize("scheme", ["http", "socks"])
def test_the_address_and_key_come_from_the_environment_and_no_proxy_sees_this_machine(
    serving, monkeypatch, scheme
):
    with serving(api_key="sésame") as http, socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("STORYREEL_URL", str(http.base_url))
        monkeypatch.setenv("STORYREEL_API_KEY", "sésame\n")
        with Client() as storyreel:
            assert "birthday" in storyreel.events()


def test_a_proxy_that_cannot_be_used_is_named_as_the_cause(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://127.0.0.1:0")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ClientError, match="PROXY"):
        Client("storyreel.invalid")


def test_a_key_with_a_line_break_is_refused_and_not_shown():
    with pytest.raises(ClientError, match="line break") as raised:
        Client("127.0.0.1:0", "open\nsesame")
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "code"), [(200, "foreign_answer"), (404, "foreign_answer"), (502, "unreachable")]
)
def test_another_servers_answer_is_named_as_such(status, code):
    with answering(status) as url, Client(url) as storyreel, pytest.raises(ClientError) as raised:
        storyreel.events()
    assert (raised.value.code, isinstance(raised.value, UnreachableError)) == (code, status == 502)


@pytest.mark.parametrize("url", ["ftp://localhost", "http://", "localhost:port", "localhost:99999"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(ClientError, match="not a server's address"):
        Client(url)


@pytest.mark.parametrize("story_id", ["", "..", "video", "01JGK3W5Q8X2M7T9B4C6D1E0F/", "é" * 26])
def test_a_malformed_id_is_refused_before_any_request(story_id):
    with Client("127.0.0.1:0") as storyreel, pytest.raises(ClientError, match="not a story's id"):
        storyreel.get(story_id)
