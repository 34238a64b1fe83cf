"""Real Chromium, and real servers in processes of their own, since a process can open only one library."""

import shutil
import subprocess

import pytest
import rigged
from playwright.sync_api import expect, sync_playwright
from service_support import PATIENCE_S
from web_support import KEY, NOTE_SEEKS, PATIENCE_MS, sign_in

from benchmarks.server_process import SERVE, server_process

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser,
    ):
        yield browser


@pytest.fixture(scope="session")
def rigging(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="session")
def server(rigging):
    """It has a key, so that every picture, video and stream in these tests also tries the session."""
    command = rigged.command(rigging, "serve", "--port", 0)
    with server_process(
        rigging, command, writers="retrieve", api_key=KEY, archive_dirs=rigging / "archive"
    ) as server:
        server.client.headers["authorization"] = f"Bearer {KEY}"
        yield server.client


@pytest.fixture(scope="session")
def open_server(tmp_path_factory):
    """Another port of the same host, with no key, no stories and no worker."""
    with server_process(tmp_path_factory.mktemp("open"), (*SERVE, "--no-worker")) as server:
        yield server.client


@pytest.fixture
def api(server, rigging):
    yield server
    (rigging / "hold").unlink(missing_ok=True)
    for story in server.get("/v1/stories", params={"limit": 200}).json()["items"]:
        server.delete(f"/v1/stories/{story['id']}").raise_for_status()


@pytest.fixture
def new_page(browser, api):
    """Fails the test if a script throws, breaks the page's policy, or asks another host."""
    contexts, faults = [], []

    def new_page(**options):
        contexts.append(context := browser.new_context(base_url=str(api.base_url), **options))
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(NOTE_SEEKS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on(
            "console", lambda message: "Security Policy" in message.text and faults.append(message.text)
        )
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return sign_in(new_page())


@pytest.fixture
def phone(new_page):
    return sign_in(new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True))


@pytest.fixture
def converted(video, tmp_path):
    """Gives the test video as ffmpeg writes it with these options."""

    def converted(name, *options):
        # It would stop to wait for the terminal, in a run in the background.
        command = [program("ffmpeg"), "-nostdin", "-v", "error", "-i", video, *options, tmp_path / name]
        subprocess.run(command, check=True, timeout=PATIENCE_S)
        return tmp_path / name

    return converted
