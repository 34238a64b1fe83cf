import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import httpx
import pytest
from service_support import PATIENCE_S, eventually, listed, media_files, post_video, started
from typer.testing import CliRunner

from benchmarks.server_process import STORYREEL
from storyreel.cli import app
from storyreel.client import Client
from storyreel.errors import UnavailableError
from storyreel.importing import importer
from storyreel.library import Library
from storyreel.store.reader import StoryReader

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def impatient(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(importer, "POLL_EVERY_S", 0.05)
    monkeypatch.setattr(importer, "RETRY_PAUSE_S", 0.05)


@pytest.fixture
def folder(tmp_path, short_video):
    """Three videos, which differ in an empty box at their end."""
    (folder := tmp_path / "videos").mkdir()
    for count, name in enumerate(["a.mp4", "b.MOV", "c.mp4"]):
        (folder / name).write_bytes(short_video.read_bytes() + b"\0\0\0\x08free" * count)
    return folder


def spy_on(monkeypatch, name):
    """The first argument of each call to this method of the client."""
    calls, real = [], getattr(Client, name)

    def spy(self, *arguments, **options):
        calls.append(arguments and arguments[0])
        return real(self, *arguments, **options)

    monkeypatch.setattr(Client, name, spy)
    return calls


def clock(sleep):
    return SimpleNamespace(sleep=sleep, monotonic=time.monotonic)


def imported(server, folder, *options):
    arguments = ["import", str(folder), "--url", str(server.base_url), "--writer", "retrieve", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def ending(result):
    return result.exit_code, result.stdout.splitlines()[0]


def test_bad_files_are_listed_with_their_reasons_and_the_rest_imported(client, folder, black_video):
    shutil.copy(black_video, folder / "a [red]cap\x1b[2J.mp4")
    shutil.copy(folder / "a.mp4", folder / "a copy.mp4")
    (folder / "b.MOV").rename(folder / os.fsdecode(b"f\xeate.MOV"))
    (folder / "empty.mts").touch()
    (folder / "gone.avi").symlink_to("nowhere")

    result = imported(client, folder)

    assert ending(result) == (1, "3 imported, 1 already there, 3 failed.")
    reasons = dict(line.strip().split(": ", 1) for line in result.stdout.splitlines()[1:])
    assert reasons.keys() == {"a [red]cap\ufffd[2J.mp4", "empty.mts", "gone.avi"}
    assert ("is empty" in reasons["empty.mts"], "No such file" in reasons["gone.avi"]) == (True, True)
    assert len(listed(client, status="done")) == 3


def test_a_second_run_sends_only_what_failed_whatever_the_model_or_options(
    client, folder, stage, library, monkeypatch
):
    post_video(client, folder / "a.mp4", sentences=3)
    stage.fault = RuntimeError("out of luck")
    assert ending(imported(client, folder)) == (1, "0 imported, 1 already there, 2 failed.")
    stage.fault = None
    monkeypatch.setattr(library.ledger, "_model_version", "next")
    uploads = spy_on(monkeypatch, "tell_video")

    assert ending(imported(client, folder)) == (0, "2 imported, 1 already there, 0 failed.")
    assert ending(imported(client, folder)) == (0, "0 imported, 3 already there, 0 failed.")
    assert [path.name for path in uploads] == ["b.MOV", "c.mp4"]


@pytest.fixture
def archive(folder, settings):
    """The same videos, in the folder that the server may read."""
    yield (archive := folder.rename(settings.archive_dirs[0]))
    shutil.rmtree(archive)


def test_an_archive_is_read_in_place_and_followed_when_it_is_rearranged(client, archive, data_dir):
    assert ending(imported(client, archive)) == (0, "3 imported, 0 already there, 0 failed.")
    (archive / "c.mp4").rename(archive / "moved.mp4")
    assert ending(imported(client, archive)) == (0, "0 imported, 3 already there, 0 failed.")

    assert media_files(data_dir) == []
    assert (
        client.get(f"/v1/stories/{listed(client)[0]}/files/0").content == (archive / "moved.mp4").read_bytes()
    )


@pytest.mark.parametrize("place", ["folder", "archive"])
def test_a_deleted_story_stays_deleted_until_it_is_asked_for(client, place, request):
    folder = request.getfixturevalue(place)
    imported(client, folder)
    client.delete(f"/v1/stories/{listed(client)[0]}").raise_for_status()
    (folder / "c.mp4").rename(folder / "moved.mp4")

    result = imported(client, folder)

    assert ending(result) == (0, "0 imported, 2 already there, 0 failed, 1 left out as deleted.")
    assert ("moved.mp4" in result.stderr, "--include-deleted" in result.stdout) == (True, True)
    assert len(listed(client)) == 2
    assert ending(imported(client, folder, "--include-deleted")) == (
        0,
        "1 imported, 2 already there, 0 failed.",
    )


def test_what_one_library_deleted_is_new_to_another(client, folder, monkeypatch):
    imported(client, folder)
    client.delete(f"/v1/stories/{listed(client)[0]}").raise_for_status()
    monkeypatch.setattr(StoryReader, "library_id", lambda self: "0" * 26)

    assert ending(imported(client, folder)) == (0, "1 imported, 2 already there, 0 failed.")


def test_a_folder_of_photos_is_not_passed_over_in_silence(client, photos):
    result = imported(client, photos["cat"].parent)
    assert (result.exit_code, "Photos are not imported" in result.stderr) == (0, True)


def test_a_bad_video_in_an_archive_fails_without_being_uploaded(client, archive, black_video, monkeypatch):
    (archive / "damaged.mp4").write_bytes(bytes(1000))
    shutil.copy(black_video, archive)
    uploads = spy_on(monkeypatch, "tell_video")

    assert ending(imported(client, archive)) == (1, "3 imported, 0 already there, 2 failed.")
    assert uploads == []


def test_a_video_is_uploaded_if_the_server_has_another_at_its_path(client, archive, monkeypatch):
    real, uploads = Client.tell_in_place, spy_on(monkeypatch, "tell_video")
    monkeypatch.setattr(
        Client, "tell_in_place", lambda self, _, **options: real(self, archive / "a.mp4", **options)
    )

    assert ending(imported(client, archive)) == (0, "3 imported, 0 already there, 0 failed.")
    assert [path.name for path in uploads] == ["b.MOV", "c.mp4"]


@pytest.mark.parametrize(("max_ahead", "max_queued"), [(2, 1000), (8, 2)])
def test_it_sends_ahead_of_the_worker_up_to_its_own_limit_or_the_servers(
    client, serving, folder, stage, monkeypatch, max_ahead, max_queued
):
    monkeypatch.setattr(importer, "MAX_AHEAD", max_ahead)
    polls = spy_on(monkeypatch, "get")
    stage.curtain_up.clear()
    with serving(max_queued=max_queued) as server, ThreadPoolExecutor() as pool:
        run = pool.submit(imported, server, folder)
        eventually(lambda: len(polls) > 8 or run.done())
        ahead = len(listed(client))
        stage.curtain_up.set()
        assert (ahead, *ending(run.result())) == (2, 0, "3 imported, 0 already there, 0 failed.")


def test_it_waits_as_long_as_it_is_told_when_others_have_filled_the_queue(
    client, serving, folder, stage, video, monkeypatch
):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        stage.curtain_up.set()
        eventually(lambda: not listed(client, status="queued") + listed(client, status="running"))

    monkeypatch.setattr(importer, "time", clock(sleep))
    stage.curtain_up.clear()
    post_video(client, video, wait=0)
    with serving(max_queued=1) as server:
        assert ending(imported(server, folder)) == (0, "3 imported, 0 already there, 0 failed.")
    assert pauses[0] == 30


@pytest.mark.parametrize("comes_back", [True, False])
def test_it_sits_out_a_restart_of_the_server_but_not_for_ever(
    client, serving, folder, stage, monkeypatch, comes_back
):
    monkeypatch.setattr(importer, "MAX_OUTAGE_S", PATIENCE_S if comes_back else 0.1)
    pings = spy_on(monkeypatch, "ping")
    stage.curtain_up.clear()
    with ThreadPoolExecutor() as pool:
        with serving() as server:
            run = pool.submit(imported, server, folder)
            eventually(lambda: len(listed(client)) == 3)
        eventually(lambda: pings or run.done())
        stage.curtain_up.set()
        if comes_back:
            with serving(port=server.base_url.port):
                assert ending(run.result()) == (0, "3 imported, 0 already there, 0 failed.")
        else:
            assert ending(run.result()) == (3, "0 imported, 0 already there, 0 failed.")
            assert "Error: No answer from" in run.result().stderr


def test_after_ctrl_c_a_second_run_carries_on(client, folder, stage, request):
    stage.curtain_up.clear()
    command = [STORYREEL, "import", folder, "--url", str(client.base_url), "--writer", "retrieve"]
    # A test run in the background ignores Ctrl-C, and so would its child.
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT)))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with started(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        eventually(lambda: listed(client))
        process.send_signal(signal.SIGINT)
        said, _ = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, "again to carry on" in said, "Traceback" in said) == (130, True, False)

    stage.curtain_up.set()
    assert imported(client, folder).exit_code == 0
    assert (len(listed(client, status="done")), len(stage.runs)) == (3, 3)


def test_a_refusal_that_every_video_would_get_ends_the_import(client, serving, folder):
    with serving(writers={"retrieve"}) as server:
        result = imported(server, folder, "--writer", "evidence")
    assert ending(result) == (3, "0 imported, 0 already there, 0 failed.")
    assert "switched off" in result.stderr


def test_a_video_that_the_server_can_never_take_just_now_fails_alone(client, folder, monkeypatch):
    real, pauses = Library.submit, []

    def submit(self, upload, submission):
        if submission.files[0].name == "a.mp4":
            raise UnavailableError("The bucket is away.")
        return real(self, upload, submission)

    monkeypatch.setattr(Library, "submit", submit)
    monkeypatch.setattr(importer, "time", clock(pauses.append))

    assert (
        imported(client, folder).stdout
        == "2 imported, 0 already there, 1 failed.\n  a.mp4: The bucket is away.\n"
    )
    assert pauses.count(5) == importer.MAX_TRIES - 1


@pytest.mark.parametrize("size_bytes", [10, 10**6])
def test_a_video_that_is_still_being_written_fails_alone(client, folder, monkeypatch, size_bytes):
    real, sizes = httpx.Client.send, [size_bytes]

    def send(self, request, **options):
        if request.url.path == "/v1/stories/video" and sizes:
            os.truncate(folder / "a.mp4", sizes.pop())
        return real(self, request, **options)

    monkeypatch.setattr(httpx.Client, "send", send)

    result = imported(client, folder)
    assert ending(result) == (1, "2 imported, 0 already there, 1 failed.")
    assert "changed" in result.stdout
