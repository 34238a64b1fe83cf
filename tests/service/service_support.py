"""What the tests of the service share, besides fixtures."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager

PATIENCE_S = 300
OPTIONS = {"writer": "retrieve", "wait": PATIENCE_S}


class Stage:
    """The real storyteller, with a curtain that a test can hold a video behind, and a record of its runs."""

    def __init__(self, storyteller):
        self._storyteller = storyteller
        self.curtain_up = threading.Event()
        self.reset()

    def __getattr__(self, name):
        return getattr(self._storyteller, name)

    def reset(self):
        self.runs = []
        self.fault = None
        self.reader = None
        self.curtain_up.set()

    def tell_video(self, file, options, progress, reader):
        self.runs.append(run := {"ended": False, "story": None})
        try:
            if self.fault:
                raise self.fault
            # Not for ever: a test that fails with the curtain down may wait for this story as it unwinds.
            eventually(lambda: self.curtain_up.is_set() or progress(0.25))
            run["story"] = self._storyteller.tell_video(file, options, progress, self.reader or reader)
            return run["story"]
        finally:
            run["ended"] = True


def post_video(client, path, name=None, **params):
    files = {"file": (name or path.name, path.read_bytes())}
    return client.post("/v1/stories/video", params=OPTIONS | params, files=files)


def post_photos(client, paths, **params):
    files = [("files", (path.name, path.read_bytes())) for path in paths]
    return client.post("/v1/stories/photos", params=OPTIONS | params, files=files)


def retell(client, story, **params):
    return client.post(f"/v1/stories/{story['id']}/retell", params={"wait": PATIENCE_S} | params)


def patch(client, story, **change):
    return client.patch(f"/v1/stories/{story['id']}", json=change)


def read(client, story):
    return client.get(f"/v1/stories/{story['id']}").raise_for_status().json()


@contextmanager
def half_sent_upload(client, declared_bytes=10**7, sent_bytes=0):
    """A connection that has sent its headers and the start of a video, and no more."""
    url = client.base_url
    with socket.create_connection((url.host, url.port), timeout=PATIENCE_S) as connection:
        connection.sendall(
            f"POST /v1/stories/video HTTP/1.1\r\nHost: {url.host}\r\nContent-Length: {declared_bytes}\r\n"
            "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
            '--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n'.encode()
            + bytes(sent_bytes)
        )
        yield connection


@contextmanager
def started(command, **options):
    """A process that is killed when the block ends, where `Popen` alone would wait for it."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


def story_when(client, story_id, *statuses):
    def story():
        story = client.get(f"/v1/stories/{story_id}").json()
        return story["status"] in statuses and story

    return eventually(story)


def listed(client, **params):
    return [
        story["id"] for story in client.get("/v1/stories", params=params).raise_for_status().json()["items"]
    ]


def media_entries(data_dir):
    """Every folder and file in the media store."""
    return sorted(path for path in (data_dir / "media").rglob("*") if not path.match("library-*"))


def media_files(data_dir):
    return [path for path in media_entries(data_dir) if path.is_file()]


def problem(response, status, code):
    """The detail, after checking that the response is this problem document."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    document = response.json()
    assert (document["status"], document["code"]) == (status, code)
    assert document.keys() == {"type", "title", "status", "code", "detail"}
    return document["detail"]
