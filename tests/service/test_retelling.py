from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from service_support import (
    Stage,
    eventually,
    listed,
    media_entries,
    media_files,
    patch,
    post_photos,
    post_video,
    problem,
    read,
    retell,
    story_when,
)
from store_support import told

from storyreel.errors import OriginalGoneError
from storyreel.jobs.worker import MAX_ATTEMPTS
from storyreel.store import ledger, reader
from storyreel.store.ledger import StoryLedger
from storyreel.store.records import Correction, SentenceEdit, Status
from storyreel_models.story import Options, WriterName

SHORT = Options(WriterName.RETRIEVE, 1)
AS_BEFORE = Options(WriterName.RETRIEVE)


@pytest.fixture
def story(client, short_video):
    return post_video(client, short_video).raise_for_status().json()


def texts(store, story_id):
    return [sentence.text for sentence in store.stories.get(story_id).sentences]


def test_a_story_stays_whole_until_its_new_telling_replaces_it_but_for_the_corrections(client, video, stage):
    story = post_video(client, video, sentences=1).json()
    stage.curtain_up.clear()
    assert retell(client, story, sentences=5, wait=0).status_code == 202

    meanwhile = story_when(client, story["id"], "running")
    assert (meanwhile["title"], meanwhile["sentences"]) == (story["title"], story["sentences"])
    assert listed(client, q=story["text"]) == [story["id"]]
    assert retell(client, story, sentences=5, wait=0).status_code == 202
    problem(retell(client, story, sentences=2), 409, "story_unfinished")
    patch(
        client, story, title="Slides", event_type="wedding", sentences=[{"text": "Felix."}]
    ).raise_for_status()
    stage.curtain_up.set()

    again = story_when(client, story["id"], "done")
    assert (again["title"], again["event_type"], again["error"]) == ("Slides", "wedding", None)
    new = stage.runs[1]["story"].sentences
    assert len(new) > len(story["sentences"])
    moment = story["sentences"][0]["end_s"] / 2
    assert again["text"] == " ".join("Felix." if s.start_s <= moment < s.end_s else s.text for s in new)
    assert listed(client, q=f"slides {again['text']}") == [story["id"]]
    assert len(stage.runs) == 2


def test_a_photos_correction_stays_with_its_photo_under_another_writer(client, photos):
    story = post_photos(client, [photos["cat"], photos["rocket"]]).json()
    corrected = patch(client, story, sentences=[{"position": 1, "text": "Lift-off."}]).json()

    again = retell(client, story, writer="seq2seq")

    assert (again.status_code, again.json()["writer"]) == (201, "seq2seq")
    assert again.json()["sentences"][1] == corrected["sentences"][1]
    assert "one sentence each" in problem(retell(client, story, sentences=2), 422, "invalid_option")


def test_options_that_are_left_out_stay_and_nothing_new_is_no_run(client, story, short_video, stage):
    asked = [{}, {"sentences": 1}, {}, {"writer": "retrieve"}, {"sentences": 0}]
    assert [retell(client, story, **each).status_code for each in asked] == [200, 201, 200, 200, 201]
    assert post_video(client, short_video).json()["id"] == story["id"]
    assert len(stage.runs) == 3


def test_a_failed_retelling_loses_nothing(client, story, short_video, stage):
    stage.fault = RuntimeError()

    failed = retell(client, story, sentences=1)

    problem(failed, 500, "internal_error")
    assert read(client, story) == story | {"error": failed.json()}
    assert "event: failed" in client.get(f"/v1/stories/{story['id']}/progress").text
    sent_again = post_video(client, short_video)
    assert (sent_again.status_code, sent_again.json()["id"]) == (200, story["id"])
    stage.fault = None
    assert retell(client, story, sentences=1).json()["error"] is None


def test_deleting_cancels_a_retelling(client, story, stage, data_dir):
    stage.curtain_up.clear()
    retell(client, story, sentences=1, wait=0).raise_for_status()
    eventually(lambda: len(stage.runs) == 2)

    client.delete(f"/v1/stories/{story['id']}").raise_for_status()

    eventually(lambda: stage.runs[1]["ended"])
    assert listed(client) == media_entries(data_dir) == []


def test_a_retelling_is_refused_at_once_if_the_upload_has_vanished(client, story, data_dir):
    media_files(data_dir)[0].unlink()
    assert "cat.mp4 is missing" in problem(retell(client, story, sentences=1), 409, "original_gone")
    assert read(client, story) == story


def test_corrections_part_again_after_a_telling_that_was_too_short_for_them(store):
    story_id = store.add_told(told("A.", "B.", "C."))
    store.ledger.correct(story_id, Correction(sentences=[SentenceEdit(0, "Mine."), SentenceEdit(2, "Too.")]))

    for options, story, expected in (
        (SHORT, told("All."), ["Mine.", "Too."]),
        (AS_BEFORE, told(*"uvwxyz"), ["u", "Mine.", "w", "x", "y", "Too."]),
    ):
        store.ledger.retell(story_id, options, store.enqueue)
        store.ledger.finish(store.jobs[-1], story)
        assert texts(store, story_id) == expected


def test_a_newer_model_replaces_all_that_was_not_corrected(store):
    story_id, upgraded = store.add_told(told("Old.")), StoryLedger(store.engine, "2", "backbone")
    store.ledger.correct(story_id, Correction(title="Mine", event_type="other"))

    assert upgraded.retell(story_id, AS_BEFORE, store.enqueue)
    assert not store.ledger.finish(store.jobs[0], told("A straggler."))
    assert upgraded.finish(store.jobs[1], replace(told("New."), event_type="sports"))

    story = store.stories.get(story_id)
    assert (story.title, story.event_type, story.model_version) == ("Mine", "sports", "2")
    assert (texts(store, story_id), store.add(upgraded)) == (["New."], story_id)


def test_the_same_bytes_find_a_story_by_how_it_is_told_now_even_if_another_is_told_alike(store):
    first, second = store.add_told(told("Long.")), store.add(sentences=1)
    store.ledger.retell(first, SHORT, store.enqueue)
    assert store.ledger.finish(store.jobs[-1], told("Short."))

    assert store.add(sentences=1) == second
    store.ledger.remove(second)
    assert store.add(sentences=1) == first
    assert store.add() != first


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_story_is_read_as_it_was_if_it_changes_in_mid_read(store, monkeypatch, is_deleted):
    story_id = store.add_told(told("Old.", "Older."))
    store.ledger.retell(story_id, SHORT, store.enqueue)
    before, real = store.stories.get_with_thumbnails(story_id), reader._load
    monkeypatch.setattr(ledger, "erase_deleted_rows", lambda engine: None)  # It would wait for this read.

    def load(connection, rows):
        store.ledger.finish(store.jobs[-1], told("New."))
        if is_deleted:
            store.ledger.remove(story_id)
        return real(connection, rows)

    monkeypatch.setattr(reader, "_load", load)
    assert store.stories.get_with_thumbnails(story_id) == before


def test_equal_retellings_at_once_make_one_job(store):
    story_id = store.add_told(told("Old."))
    with ThreadPoolExecutor(4) as pool:
        queued = list(pool.map(lambda _: store.ledger.retell(story_id, SHORT, store.enqueue), range(4)))
    assert (sum(queued), len(store.jobs)) == (1, 2)


def test_a_retelling_that_keeps_killing_its_worker_leaves_the_story_and_its_upload(store, tmp_path):
    story_id = store.add_told(told("Old."))
    store.ledger.retell(story_id, SHORT, store.enqueue)
    for _ in range(MAX_ATTEMPTS):
        assert store.ledger.begin(store.jobs[1]).submission.options == SHORT
        store.ledger.requeue(store.jobs[1])

    store.worker(Stage(None)).run(store.jobs[1])

    assert (store.stories.get(story_id).status, texts(store, story_id)) == (Status.DONE, ["Old."])
    assert store.stories.submission(story_id).options == AS_BEFORE
    assert len(media_files(tmp_path)) == 1


def test_a_video_that_is_not_to_be_kept_goes_once_told_and_can_be_given_back(store, tmp_path):
    dropping = StoryLedger(store.engine, "1", "backbone", keep_videos=False)
    story_id = store.add_told(told("Ours."), dropping)
    assert store.add(dropping) == story_id
    store.media.sweep()

    assert (media_entries(tmp_path), store.stories.get(story_id).has_originals) == ([], False)
    with pytest.raises(OriginalGoneError, match=r"not kept empty\.mp4"):
        store.originals.open(store.stories.submission(story_id), 0)

    assert store.add() == story_id
    dropping.retell(story_id, SHORT, store.enqueue)
    dropping.finish(store.jobs[-1], told("Again."))
    store.media.sweep()
    assert (len(media_files(tmp_path)), store.stories.get(story_id).has_originals) == (1, True)
