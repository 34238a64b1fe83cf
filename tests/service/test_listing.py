"""Filters need stories of known words and dates, so these are written straight into the store."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from service_support import listed

from storyreel.store.records import Submission, UploadedFile
from storyreel_models.story import Kind, Options, Sentence, Story, WriterName


@pytest.fixture
def store(client, library):
    def store(text, kind=Kind.VIDEO, event_type="other", activity=None, captured_at=None):
        jobs = []
        with library.media.new_upload() as upload:
            submission = Submission(
                kind, Options(WriterName.RETRIEVE), upload.folder, (UploadedFile("a", 1, text),)
            )
            story_id, _ = library.ledger.add(submission, lambda connection, job_id, kind: jobs.append(job_id))
        story = Story(
            "Our day",
            event_type,
            0.9,
            activity,
            (Sentence(text, (), b"jpeg"),),
            np.ones((1, 4), np.float32),
            captured_at=captured_at and datetime.fromisoformat(captured_at),
        )
        library.ledger.finish(jobs[0], story)
        return story_id

    return store


def test_filters_combine(client, store):
    skiing = store("one", event_type="sports", activity="water_skiing")
    tennis = store("two", Kind.PHOTOS, "sports", "tennis")
    rides = store("three", event_type="theme_park")

    assert listed(client) == listed(client, status="done") == [rides, tennis, skiing]
    assert listed(client, event_type="Sports") == [tennis, skiing]
    assert listed(client, event_type="Theme Park") == [rides]
    assert listed(client, event_type="sports", kind="VIDEO") == [skiing]
    assert listed(client, activity="water skiing") == [skiing]
    assert listed(client, event_type="wedding") == listed(client, status="queued") == []


def test_words_match_whole_in_any_order_and_case(client, store):
    cafe = store("A woman cuts the cake at a café.")
    tent = store("A man pitches the tent.")

    assert listed(client, q="CAFÉ, cake") == [cafe]
    assert listed(client, q="man") == [tent]
    assert listed(client, q="our day") == listed(client, q="") == [tent, cafe]
    assert listed(client, q="cake tent") == listed(client, q="%") == listed(client, q="c_ke") == []


def test_capture_dates_go_by_the_cameras_clock_and_keep_its_offset(client, store):
    times = ["2024-12-31T23:30:00-08:00", "2025-01-01T00:30:00", "2025-06-01T12:00:00Z", None]
    eve, night, summer, _ = ids = [store(f"at {time}", captured_at=time) for time in times]

    assert [client.get(f"/v1/stories/{story_id}").json()["captured_at"] for story_id in ids] == times
    assert listed(client, captured_before="2025-01-01") == [eve]
    assert listed(client, captured_after="2025-01-01") == [summer, night]


def test_creation_dates_take_any_time_zone(client, store):
    story_id = store("now")
    created_at = client.get(f"/v1/stories/{story_id}").json()["created_at"]
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)

    assert listed(client, created_after=created_at, created_before=str(tomorrow)) == [story_id]
    assert listed(client, created_before=created_at) == []
    assert listed(client, created_after=created_at.replace("Z", "-01:00")) == []


def test_pages_hold_still_while_stories_come_and_go(client, store):
    ids = [store(f"story {number}") for number in range(4)][::-1]

    first = client.get("/v1/stories", params={"limit": 2}).json()
    store("a newcomer")
    client.delete(f"/v1/stories/{ids[1]}")
    second = client.get("/v1/stories", params={"limit": 2, "cursor": first["next_cursor"]}).json()

    assert [story["id"] for story in first["items"] + second["items"]] == ids
    assert second["next_cursor"] is None


def test_events_are_counted_including_those_of_an_earlier_model(client, store, storyteller):
    store("one", event_type="birthday")
    store("two", event_type="birthday")
    regatta = store("three", event_type="retired_type")

    counts = {item["event_type"]: item["count"] for item in client.get("/v1/events").json()["items"]}

    assert counts == dict.fromkeys(storyteller.event_types, 0) | {"birthday": 2, "retired_type": 1}
    assert listed(client, event_type="retired_type") == [regatta]
