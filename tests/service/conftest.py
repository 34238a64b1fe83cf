import faulthandler
import os
import sys
import threading
from contextlib import contextmanager

import av
import httpx
import pytest
from PIL import Image
from s3_server import running_s3_server
from service_support import PATIENCE_S, Stage, eventually
from store_support import Store

from benchmarks.postgres import postgres_programs, running_postgres
from storyreel.api.context import Context
from storyreel.node import Model, open_library, open_storage
from storyreel.server import HttpServer, bind
from storyreel.settings import PREFIX, Settings


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    """Python waits for stray threads when pytest is done. That wait fails the run, with their stacks."""
    faulthandler.dump_traceback_later(PATIENCE_S, exit=True, file=sys.__stderr__)


@pytest.fixture(scope="session", autouse=True)
def no_settings_of_the_user():
    """Or the tests would empty the user's own database and bucket."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.upper().startswith((PREFIX, "AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("Debian's postgresql package is not installed")
    with running_postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with running_s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def new_database(request):
    """Gives the URL of an empty database. For SQLite it is empty too, which means the default."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgres" else lambda: ""


@pytest.fixture(scope="session")
def settings(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    return Settings(data_dir=folder / "data", database_url=new_database(), archive_dirs=[folder / "archive"])


@pytest.fixture(scope="session")
def data_dir(settings):
    return settings.data_dir


@pytest.fixture(scope="session")
def storage(settings):
    with open_storage(settings) as storage:
        yield storage


@pytest.fixture(scope="session")
def engine(storage):
    return storage.engine


@pytest.fixture
def own_settings(tmp_path, new_database):
    return Settings(data_dir=tmp_path, database_url=new_database())


@pytest.fixture
def store(own_settings):
    with open_storage(own_settings) as storage:
        yield Store(storage)


@pytest.fixture(scope="session")
def stage(storyteller):
    return Stage(storyteller)


@pytest.fixture(scope="session")
def library(settings, storage, stage):
    with open_library(settings, storage, Model.of(stage)) as library:
        yield library
        # A job that recorded its end after Postgres had gone would try for ever, and keep Python from ending.
        eventually(lambda: not library.queue.claims())


@pytest.fixture(scope="session")
def serving(library, settings):
    """Starts a real HTTP server on the one library, and gives a client of it."""

    @contextmanager
    def serving(api_key=None, stopping=None, port=0, **changes):
        context = Context(library, settings.model_copy(update=changes), stopping or threading.Event())
        server = HttpServer(context, api_key)
        with bind("127.0.0.1", port) as listener:
            listener.listen()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                with httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join(PATIENCE_S)
                assert not thread.is_alive(), "the server does not stop"

    return serving


@pytest.fixture(scope="session")
def session_client(serving):
    with serving() as client:
        yield client


@pytest.fixture
def client(session_client, stage):
    """A server without stories."""
    yield session_client
    for story in session_client.get("/v1/stories", params={"limit": 200}).json()["items"]:
        session_client.delete(f"/v1/stories/{story['id']}").raise_for_status()
    stage.reset()  # Last, or a story that was still queued would count among the next test's runs.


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
