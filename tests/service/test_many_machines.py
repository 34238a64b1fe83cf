"""A node that only serves and nodes that only work, each with its own disk, on Postgres and S3."""

import signal
from contextlib import ExitStack
from itertools import count

import pytest
import rigged
from service_support import PATIENCE_S, eventually, post_photos, post_video, problem, story_when

from benchmarks.server_process import node_process, server_process


class Cluster:
    def __init__(self, stack, folder, database_url, s3):
        self._stack, self._folder, self._s3, self._bucket = stack, folder, s3, s3.new_bucket()
        self._numbers = count(1)
        self.hold = folder / "hold"
        self.workers = []
        self._settings = {
            "database_url": database_url,
            "media_url": f"s3://{self._bucket}/media",
            "writers": "retrieve",
            "node_timeout_s": 15,  # Or a busy machine would make a sound worker seem dead.
        }
        command = rigged.command(folder, "serve", "--port", 0, "--no-worker")
        self.client = stack.enter_context(server_process(folder / "api", command, **self._settings)).client

    def have_workers(self, wanted):
        for worker in self.workers[wanted:]:
            worker.process.terminate()
            worker.process.wait(PATIENCE_S)
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        while len(self.workers) < wanted:
            folder, command = (
                self._folder / f"worker{next(self._numbers)}",
                rigged.command(self._folder, "worker"),
            )
            self.workers.append(self._stack.enter_context(node_process(folder, command, **self._settings)))
        for worker in self.workers:
            worker.wait_until_ready()

    def held_story(self, video):
        """A new story, and the worker that is in the middle of it."""
        self.hold.touch()
        story_id = post_video(self.client, video, sentences=next(self._numbers), wait=0).json()["id"]
        return story_id, eventually(lambda: next(iter(self.who_says(f"Story {story_id} is begun")), None))

    def who_says(self, words):
        return [worker for worker in self.workers if words in worker.log.read_text()]

    def media_keys(self):
        return self._s3.media_keys(self._bucket)

    def local_copies(self):
        return [path for path in self._folder.glob("*/data/nodes/*/*") if path.name != "lock"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, s3):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        yield Cluster(stack, folder, postgres.new_database(), s3)
    assert not (folder / "reached").exists()


def test_a_story_waits_for_a_worker_and_its_media_pass_through_the_bucket(cluster, photos, black_video):
    cluster.have_workers(0)
    client, before = cluster.client, cluster.media_keys()
    waiting = post_photos(client, [photos["cat"], photos["rocket"]], wait=1).json()
    assert waiting["status"] == "queued"
    assert len(cluster.media_keys()) == len(before) + 2

    cluster.have_workers(2)

    assert "event: done" in client.get(f"/v1/stories/{waiting['id']}/progress").text
    story = story_when(client, waiting["id"], "done", "failed")
    assert (len(story["sentences"]), story["model_version"]) == (2, waiting["model_version"])
    assert client.get(story["sentences"][1]["thumbnail_url"]).content.startswith(b"\xff\xd8")
    part = client.get(story["files"][1]["url"], headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, photos["rocket"].read_bytes()[100:200])
    problem(post_video(client, black_video), 422, "nothing_visible")
    client.delete(f"/v1/stories/{story['id']}").raise_for_status()
    eventually(lambda: cluster.media_keys() == before and not cluster.local_copies())


def test_a_story_whose_worker_only_stalled_has_one_result(cluster, short_video):
    cluster.have_workers(2)
    story_id, stalled = cluster.held_story(short_video)

    stalled.process.send_signal(signal.SIGSTOP)
    try:
        cluster.hold.unlink()
        story = story_when(cluster.client, story_id, "done", "failed")
    finally:
        stalled.process.send_signal(signal.SIGCONT)

    eventually(lambda: f"Story {story_id} is dropped" in stalled.log.read_text())
    assert story["sentences"]
    assert cluster.client.get(f"/v1/stories/{story_id}").json() == story
    assert len(eventually(lambda: cluster.who_says(f"Story {story_id} is told"))) == 1
    eventually(lambda: "storyreel_workers 2.0" in cluster.client.get("/metrics").text)


def test_a_database_that_crashes_during_a_run_costs_no_story(cluster, postgres, short_video, photos):
    cluster.have_workers(2)
    client = cluster.client
    story_id, worker = cluster.held_story(short_video)

    postgres.stop()
    try:
        cluster.hold.unlink()
        for response in (
            client.get("/readyz"),
            client.get("/v1/stories"),
            post_photos(client, [photos["cat"]]),
        ):
            problem(response, 503, "unavailable")
        assert client.get("/healthz").status_code == 200
        eventually(lambda: f"Story {story_id} waits" in worker.log.read_text())
    finally:
        postgres.start()

    assert story_when(client, story_id, "done", "failed")["sentences"]
    assert post_photos(client, [photos["astronaut"]]).status_code == 201


@pytest.mark.parametrize(("how", "attempt", "code"), [(signal.SIGKILL, 2, -9), (signal.SIGTERM, 1, 0)])
def test_another_worker_finishes_the_story_of_one_that_is_gone(cluster, short_video, how, attempt, code):
    cluster.have_workers(2)
    story_id, gone = cluster.held_story(short_video)

    gone.process.send_signal(how)
    assert gone.process.wait(PATIENCE_S) == code
    cluster.hold.unlink()

    assert story_when(cluster.client, story_id, "done", "failed")["sentences"]
    (successor,) = eventually(lambda: cluster.who_says(f"Story {story_id} is told"))
    assert f"Story {story_id} is begun, attempt {attempt}" in successor.log.read_text()
