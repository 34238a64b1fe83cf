import signal

from service_support import (
    PATIENCE_S,
    eventually,
    half_sent_upload,
    listed,
    media_files,
    post_photos,
    post_video,
    story_when,
)

from benchmarks.server_process import server_process
from storyreel.api.uploads import BATCH_BYTES


def test_acknowledged_stories_outlive_a_kill_and_a_stop(tmp_path, video, short_video, photos):
    data_dir = tmp_path / "data"
    with server_process(tmp_path) as server:
        client = server.client
        finished = post_photos(client, [photos["cat"]]).json()
        with half_sent_upload(client, sent_bytes=2 * BATCH_BYTES):
            eventually(lambda: any(file.stat().st_size > BATCH_BYTES / 2 for file in media_files(data_dir)))
            slow = post_video(client, video, writer="evidence", sentences=3, wait=0).json()["id"]
            queued = post_video(client, short_video, wait=0).json()["id"]
            story_when(client, slow, "running")
            server.process.kill()
            server.process.wait()

    with server_process(tmp_path) as server:
        eventually(lambda: server.client.get(f"/v1/stories/{slow}").json()["progress"] > 0)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE_S) == 0
        assert "Traceback" not in server.log.read_text()

    with server_process(tmp_path) as server:
        client = server.client
        assert [story_when(client, story, "done", "failed")["error"] for story in (slow, queued)] == [
            None
        ] * 2
        assert f"Story {slow} is told" in server.log.read_text()
        assert listed(client) == [queued, slow, finished["id"]]
        assert finished["id"] in listed(client, event_type=finished["event_type"])
        assert client.get(f"/v1/stories/{finished['id']}").json() == finished
        assert len(media_files(data_dir)) == 3
        server.process.terminate()
        assert server.process.wait(PATIENCE_S) == 0
