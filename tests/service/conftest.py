import threading
from contextlib import contextmanager
from dataclasses import replace

import av
import httpx
import pytest
from PIL import Image
from service_support import Stage

from storyreel.api.context import Context
from storyreel.library import open_library, open_storage
from storyreel.server import HttpServer, bind
from storyreel.settings import Settings


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("service") / "data"


@pytest.fixture(scope="session")
def engine(data_dir):
    with open_storage(Settings(data_dir=data_dir, database_url=None)) as engine:
        yield engine


@pytest.fixture(scope="session")
def stage(storyteller):
    return Stage(storyteller)


@pytest.fixture(scope="session")
def library(engine, data_dir, stage):
    with open_library(engine, data_dir, stage) as library:
        yield library


@pytest.fixture(scope="session")
def serving(library):
    """Starts a real HTTP server on the one library, and gives a client of it."""

    @contextmanager
    def serving(api_key=None, **changes):
        context = replace(Context(library, 10**9, threading.Event()), **changes)
        server = HttpServer(context, api_key, log_config=None)
        with bind("127.0.0.1", 0) as listener:
            listener.listen()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serving


@pytest.fixture(scope="session")
def session_client(serving):
    with serving() as client:
        yield client


@pytest.fixture
def client(session_client, stage):
    """A server without stories."""
    yield session_client
    stage.reset()
    for story in session_client.get("/v1/stories", params={"limit": 200}).json()["items"]:
        session_client.delete(f"/v1/stories/{story['id']}").raise_for_status()


@pytest.fixture(scope="session")
def short_video(photos, tmp_path_factory):
    with Image.open(photos["cat"]) as cat:
        return write_video(tmp_path_factory.mktemp("short") / "cat.mp4", cat.resize((320, 240)))


@pytest.fixture(scope="session")
def black_video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("black") / "lens cap.mp4", Image.new("RGB", (320, 240)))


def write_video(path, picture):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=2, width=picture.width, height=picture.height)
        for _ in range(4):
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path
