"""One real server, killed, stopped and starved."""

import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
import rigged
from service_support import (
    PATIENCE_S,
    eventually,
    half_sent_upload,
    listed,
    media_entries,
    media_files,
    post_photos,
    post_video,
    problem,
    story_when,
)

from benchmarks.server_process import SERVE, node_process, server_process
from storyreel.api.uploads import BATCH_BYTES


def test_a_story_outlives_a_kill_at_each_stage_and_a_stop(tmp_path, new_database, short_video, photos):
    data_dir = tmp_path / "data"
    # So long a timeout shows that a restart does not wait for its predecessor's silence.
    settings = {"database_url": new_database(), "writers": "retrieve", "node_timeout_s": 10 * PATIENCE_S}
    command = rigged.command(tmp_path, "serve", "--port", 0)

    def killed_at(stage, server, request=lambda: None):
        (tmp_path / "die").write_text(stage)
        with suppress(httpx.TransportError):
            request()
        assert server.process.wait(PATIENCE_S) == -signal.SIGKILL

    with server_process(tmp_path, command, **settings) as server:
        kept, unwanted = (post_photos(server.client, [photos[name]]).json() for name in ("cat", "coffee"))
        helpers = psutil.Process(server.process.pid).children(recursive=True)
        with half_sent_upload(server.client, sent_bytes=2 * BATCH_BYTES):
            eventually(lambda: any(file.stat().st_size > BATCH_BYTES / 2 for file in media_files(data_dir)))
            killed_at("received", server, lambda: post_video(server.client, short_video))
    assert len(media_files(data_dir)) == 4
    eventually(lambda: not any(map(is_alive, helpers)))

    with server_process(tmp_path, command, **settings) as server:
        assert len(listed(server.client)) == len(media_files(data_dir)) == 2
        killed_at("stored", server, lambda: post_video(server.client, short_video))

    for stage in ("decoding", "embedding", "saving"):
        with node_process(tmp_path, command, **settings) as server:
            killed_at(stage, server)

    (tmp_path / "hold").touch()
    (tmp_path / "die").unlink()
    with server_process(tmp_path, command, **settings) as server:
        story_id, *older = listed(server.client)
        eventually(lambda: server.client.get(f"/v1/stories/{story_id}").json()["progress"] > 0)
        server.process.terminate()
        assert server.process.wait(PATIENCE_S) == 0
        assert "Traceback" not in server.log.read_text()

    (tmp_path / "hold").unlink()
    with server_process(tmp_path, command, **settings) as server:
        assert story_when(server.client, story_id, "done", "failed")["sentences"]
        eventually(lambda: f"Story {story_id} is told" in server.log.read_text())
        assert f"Story {story_id} is begun, attempt 4" in server.log.read_text()
        killed_at("deleting", server, lambda: server.client.delete(f"/v1/stories/{unwanted['id']}"))

    with server_process(tmp_path, **settings) as server:
        assert (older, listed(server.client)) == ([unwanted["id"], kept["id"]], [story_id, kept["id"]])
        assert server.client.get(f"/v1/stories/{kept['id']}").json() == kept
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE_S) == 0
    assert "".join(log.read_text() for log in tmp_path.glob("*.log")).count(f"Story {story_id} is told") == 1
    assert len(media_entries(data_dir)) == 2 * len(media_files(data_dir)) == 4
    assert list(data_dir.glob("nodes/*/")) == []
    assert not (tmp_path / "reached").exists()


def test_an_upload_that_fills_the_disk_is_refused_and_harms_no_other_story(tmp_path, photos):
    """On a small file system that only this server sees."""
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "data"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*on_small_disk, "true"], capture_output=True, timeout=PATIENCE_S).returncode
    ):
        pytest.skip("this system lets no process mount a file system of its own")
    head = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n'
    form = {"content-type": "multipart/form-data; boundary=x"}

    with server_process(tmp_path, [*on_small_disk, *SERVE], writers="retrieve", min_free_bytes=0) as server:
        client = server.client
        before = post_photos(client, [photos["cat"]]).json()

        refused = client.post("/v1/stories/video", content=iter([head, bytes(20 * 2**20)]), headers=form)

        problem(refused, 507, "disk_full")
        assert len(media_files(Path(f"/proc/{server.process.pid}/root{tmp_path}/data"))) == 1
        assert client.get(f"/v1/stories/{before['id']}").json() == before
        assert post_photos(client, [photos["coffee"]]).status_code == 201


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
