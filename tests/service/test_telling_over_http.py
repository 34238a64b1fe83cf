import hashlib
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sqlalchemy as sa
from PIL import Image
from service_support import (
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

from storyreel.store import tables
from storyreel_models.story import WRITERS, Kind


def test_a_video_is_told_stored_and_found_by_its_event_type(client, video, stage, engine, data_dir):
    response = post_video(client, video)

    assert response.status_code == 201
    story, told = response.json(), stage.runs[0]["story"]
    assert (story["kind"], story["status"], story["progress"], story["error"]) == ("video", "done", 1, None)
    assert (story["title"], story["text"], story["duration_s"]) == (told.title, told.text, told.duration_s)
    assert (story["writer"], story["model_version"]) == ("retrieve", stage.model_version)
    for sentence, original in zip(story["sentences"], told.sentences, strict=True):
        assert (sentence["start_s"], sentence["end_s"]) == (original.start_s, original.end_s)
        assert sentence["evidence"] == list(original.evidence)
        thumbnail = client.get(sentence["thumbnail_url"])
        assert (thumbnail.headers["content-type"], thumbnail.content) == (
            "image/jpeg",
            original.thumbnail_jpeg,
        )
    assert client.get(response.headers["location"]).json() == story
    assert listed(client, event_type=story["event_type"].upper()) == [story["id"]]

    assert story["files"][0]["sha256"] == hashlib.sha256(video.read_bytes()).hexdigest()
    assert [file.read_bytes() for file in media_files(data_dir)] == [video.read_bytes()]
    with engine.connect() as connection:
        kept = connection.execute(sa.select(tables.embeddings)).one()
    vectors = np.frombuffer(kept.vectors, "<f2").reshape(-1, kept.dimensions)
    np.testing.assert_allclose(vectors, told.embeddings, atol=1e-3)
    assert (kept.backbone, kept.times_s) == (stage.backbone_name, list(told.frame_times_s))


def test_photos_get_a_sentence_each_in_the_order_sent(client, photos):
    sent = [photos["rocket"], photos["astronaut"]]

    story = post_photos(client, sent).raise_for_status().json()

    assert (story["kind"], story["writer"]) == ("photos", "retrieve")
    assert [file["name"] for file in story["files"]] == ["rocket.jpg", "astronaut.jpg"]
    assert [sentence["photo_index"] for sentence in story["sentences"]] == [0, 1]
    wide, square = (
        Image.open(io.BytesIO(client.get(s["thumbnail_url"]).content)) for s in story["sentences"]
    )
    assert wide.width > wide.height
    assert square.width == square.height


def test_photos_that_were_decoded_to_be_checked_are_not_decoded_again(client, library, photos, monkeypatch):
    decoded, each = [], library.reader.each

    def noting(read, files, progress):
        decoded.extend(file.name for file in files)
        return each(read, files, progress)

    monkeypatch.setattr(library.reader, "each", noting)
    assert post_photos(client, [photos["cat"], photos["rocket"]]).status_code == 201
    assert decoded == ["cat.jpg", "rocket.jpg"]


@pytest.mark.parametrize("writers", [set(WRITERS[Kind.VIDEO]), {"retrieve"}], ids=["all", "one"])
def test_the_default_writer_is_the_first_that_is_switched_on(client, serving, short_video, stage, writers):
    stage.curtain_up.clear()
    with serving(writers=writers) as other:
        story = other.post("/v1/stories/video?wait=0", files={"file": short_video.read_bytes()}).json()
    client.delete(f"/v1/stories/{story['id']}")
    assert story["writer"] == (WRITERS[Kind.VIDEO][0] if len(writers) > 1 else "retrieve")


def test_without_waiting_a_story_is_accepted_and_finishes_later(client, short_video, stage):
    stage.curtain_up.clear()

    response = post_video(client, short_video, wait=0)

    assert response.status_code == 202
    assert (response.json()["sentences"], response.json()["title"]) == ([], None)
    eventually(lambda: client.get(response.headers["location"]).json()["progress"] == 0.25)
    assert listed(client, status="running") == [response.json()["id"]]
    stage.curtain_up.set()
    assert story_when(client, response.json()["id"], "done", "failed")["sentences"]


def test_a_wait_that_runs_out_gives_the_unfinished_story(client, short_video, stage):
    stage.curtain_up.clear()
    assert post_video(client, short_video, wait=0.1).status_code == 202


def test_photos_do_not_wait_behind_a_queue_of_videos(client, short_video, photos, stage):
    stage.curtain_up.clear()
    story_when(client, post_video(client, short_video, wait=0).json()["id"], "running")
    for sentences in (1, 2):
        post_video(client, short_video, sentences=sentences, wait=0).raise_for_status()

    assert post_photos(client, photos.values()).status_code == 201
    assert len(listed(client, status="queued")) == 2


def test_a_full_queue_refuses_its_own_kind_before_the_body_until_there_is_room(
    client, serving, short_video, photos, stage
):
    stage.curtain_up.clear()
    with serving(max_queued=1) as small:
        first = post_video(small, short_video, wait=0).json()["id"]

        refused = post_video(small, short_video, sentences=1)

        problem(refused, 429, "queue_full")
        assert int(refused.headers["retry-after"]) > 0
        with half_sent_upload(small) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 429")
        assert post_photos(small, [photos["cat"]]).status_code == 201
        stage.curtain_up.set()
        story_when(small, first, "done")
        assert post_video(small, short_video, sentences=1).status_code == 201


def test_the_same_bytes_give_the_stored_story_without_a_second_run(client, short_video, stage, data_dir):
    first = post_video(client, short_video)
    again = post_video(client, short_video, name="renamed.mov", wait=0)

    assert (first.status_code, again.status_code) == (201, 200)
    assert again.json() == first.json()
    assert len(stage.runs) == len(media_files(data_dir)) == 1


def test_other_options_or_another_order_give_another_story(client, short_video, photos):
    responses = [
        post_video(client, short_video),
        post_video(client, short_video, sentences=1),
        post_photos(client, [photos["cat"], photos["coffee"]]),
        post_photos(client, [photos["coffee"], photos["cat"]]),
    ]
    assert [response.status_code for response in responses] == [201] * 4


def test_equal_uploads_at_once_give_one_story(client, short_video, stage, data_dir):
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda _: post_video(client, short_video), range(6)))

    assert sorted(response.status_code for response in responses) == [200] * 5 + [201]
    assert {response.json()["id"] for response in responses} == set(listed(client))
    assert len(stage.runs) == len(media_files(data_dir)) == 1


def test_a_failed_story_hides_its_cause_and_is_tried_again(client, short_video, stage, data_dir):
    stage.fault = RuntimeError("a secret of the server")
    failed = post_video(client, short_video)

    assert "secret" not in problem(failed, 500, "internal_error")
    stored = client.get(failed.headers["location"]).json()
    assert (stored["status"], stored["error"]) == ("failed", failed.json())
    eventually(lambda: not media_entries(data_dir))

    stage.fault = None
    retried = post_video(client, short_video)
    assert (retried.status_code, retried.json()["id"], retried.json()["error"]) == (201, stored["id"], None)


def test_deleting_leaves_no_trace_on_disk(client, short_video, data_dir, engine):
    story = post_video(client, short_video, name="private holiday.mp4").json()
    thumbnail = client.get(story["sentences"][0]["thumbnail_url"]).content
    traces = [story["sentences"][0]["text"].encode(), b"private holiday", thumbnail[-100:]]

    def traces_on_disk():
        stored = b"".join(
            path.read_bytes() for path in data_dir.glob("storyreel.db*") if "shm" not in path.name
        )
        return [trace for trace in traces if trace in stored]

    assert traces_on_disk() or engine.name != "sqlite"
    assert client.delete(f"/v1/stories/{story['id']}").status_code == 204

    assert traces_on_disk() == media_entries(data_dir) == []
    with engine.connect() as connection:
        filled = {
            name for name, table in tables.metadata.tables.items() if connection.execute(table.select()).all()
        }
    assert filled == {"library", "nodes"}
    problem(client.get(f"/v1/stories/{story['id']}"), 404, "not_found")
    problem(client.get(story["sentences"][0]["thumbnail_url"]), 404, "not_found")
    problem(client.delete(f"/v1/stories/{story['id']}"), 404, "not_found")


def test_deleting_cancels_a_run_and_a_queued_story_and_answers_who_waits(
    client, short_video, stage, data_dir
):
    stage.curtain_up.clear()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(post_video, client, short_video)
        eventually(lambda: stage.runs)
        assert post_video(client, short_video, sentences=1, wait=0).json()["status"] == "queued"

        for story_id in listed(client):
            client.delete(f"/v1/stories/{story_id}").raise_for_status()

        assert "deleted" in problem(waiting.result(), 404, "not_found")
    eventually(lambda: stage.runs[0]["ended"])
    assert media_entries(data_dir) == []
    stage.curtain_up.set()
    assert post_video(client, short_video).status_code == 201
    assert [run["story"] is not None for run in stage.runs] == [False, True]


def test_a_stopping_server_answers_who_waits_and_who_uploads(client, serving, short_video, stage, data_dir):
    stage.curtain_up.clear()
    stopping = threading.Event()
    with (
        serving(stopping=stopping) as other,
        ThreadPoolExecutor(1) as pool,
        half_sent_upload(other) as upload,
    ):
        waiting = pool.submit(post_video, other, short_video, wait=3600)
        eventually(lambda: stage.runs)

        stopping.set()

        assert waiting.result().status_code == 202
        assert upload.recv(100).startswith(b"HTTP/1.1 503")
    assert len(media_files(data_dir)) == 1
