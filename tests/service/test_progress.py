import json
import threading
from contextlib import contextmanager

import pytest
from service_support import post_video, problem, read

from storyreel.jobs.pace import Pace


@contextmanager
def following(client, story):
    """Gives its events, each as a name and a document."""

    def events(lines):
        for line in lines:
            if line.startswith("event: "):
                yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))

    with client.stream("GET", f"/v1/stories/{story['id']}/progress") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield events(response.iter_lines())


@pytest.fixture
def held(client, short_video, stage):
    stage.curtain_up.clear()
    return post_video(client, short_video, wait=0).json()


def test_a_running_story_gives_its_stage_and_expected_time_and_at_last_itself(
    client, held, stage, monkeypatch
):
    # As for a first story. The worker's pace is that of whichever test came before.
    monkeypatch.setattr(Pace, "seconds_left", lambda _, *now, real=Pace.seconds_left: real(Pace(), *now))
    with following(client, held) as events:
        running = next(data for _, data in events if data["eta_s"])
        assert running.pop("eta_s") > 0
        assert running == {"status": "running", "progress": 0.25, "stage": "watching"}
        assert read(client, held)["stage"] == "watching"

        stage.curtain_up.set()

        *_, (name, story) = events
    assert (name, story) == ("done", read(client, held))
    assert (story["stage"], story["eta_s"]) == (None, None)


def test_a_story_that_fails_ends_its_stream_with_the_reason(client, black_video):
    with following(client, post_video(client, black_video, wait=0).json()) as events:
        *_, (name, story) = events
    assert (name, story["error"]["code"]) == ("failed", "nothing_visible")


def test_a_stream_ends_when_its_story_is_deleted_and_asking_again_says_so(client, held):
    with following(client, held) as events:
        client.delete(f"/v1/stories/{held['id']}")
        assert {name for name, _ in events} <= {"progress"}
    problem(client.get(f"/v1/stories/{held['id']}/progress"), 404, "not_found")


def test_a_stream_does_not_hold_up_a_stopping_server(serving, held):
    stopping = threading.Event()
    with serving(stopping=stopping) as other, following(other, held) as events:
        next(events)
        stopping.set()
        assert {name for name, _ in events} <= {"progress"}


def test_the_time_left_is_first_in_proportion_and_then_as_the_story_before_went():
    pace = Pace()
    assert (pace.seconds_left(0, 1), pace.seconds_left(0.5, 8)) == (None, 8)

    pace.learn({0: 0, 0.5: 8, 1: 9}, total_s=10)

    assert (pace.seconds_left(0.5, 16), pace.seconds_left(1, 20)) == (4, 0)
