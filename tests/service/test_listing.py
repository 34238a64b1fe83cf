"""Filters need stories of known words and dates, so these are written straight into the store."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from service_support import listed, patch, problem
from store_support import told

from benchmarks.filling import MadeUpVideo, fill
from storyreel.node import open_storage
from storyreel.store.reader import StoryReader
from storyreel.store.records import Filters, Submission, UploadedFile
from storyreel.store.words import MAX_SORTED, split_words
from storyreel_models.story import Kind, Options, Sentence, Story, WriterName


@pytest.fixture
def put(client, library):
    def put(text, kind=Kind.VIDEO, event_type="other", activity=None, captured_at=None):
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
            (Sentence(text, (), b"jpeg", 0, 1),),
            np.ones((1, 4), np.float32),
            captured_at=captured_at and datetime.fromisoformat(captured_at),
        )
        library.ledger.finish(jobs[0], story)
        return story_id

    return put


def test_filters_combine(client, put):
    skiing = put("one", event_type="sports", activity="water_skiing")
    tennis = put("two", Kind.PHOTOS, "sports", "tennis")
    rides = put("three", event_type="theme_park")

    assert listed(client) == listed(client, status="done") == [rides, tennis, skiing]
    assert listed(client, event_type="Sports") == [tennis, skiing]
    assert listed(client, event_type="Theme Park") == [rides]
    assert listed(client, event_type="sports", kind="VIDEO") == [skiing]
    assert listed(client, activity="water skiing") == [skiing]
    assert listed(client, event_type="wedding") == listed(client, status="queued") == []


def test_words_match_whole_in_any_order_and_case(client, put):
    cafe = put("A woman cuts the cake at a café.")
    tent = put("A man pitches the tent.")

    assert listed(client, q="CAFÉ, cake") == [cafe]
    assert listed(client, q="man") == [tent]
    assert listed(client, q="our day") == listed(client, q="") == [tent, cafe]
    assert listed(client, q="cake tent") == listed(client, q="%") == listed(client, q="c_ke") == []


@pytest.mark.parametrize(
    "query", ["cake OR tent", "cake*", "cak*", '"cake', "NOT tent", "cake:* | !x", "\\'\0"]
)
def test_a_query_has_no_syntax(client, put, query):
    plain, wordy = put("We eat cake."), put("Cake, or not a tent? X.")

    expected = {"cake*": [wordy, plain], '"cake': [wordy, plain], "cak*": [], "\\'\0": []}.get(query, [wordy])
    assert listed(client, q=query) == expected


def test_words_are_neither_stemmed_nor_stripped_of_accents_nor_left_out(client, put):
    story_id = put(f"The dogs of Straße 12 eat crème, 蛋糕 and {'長' * 900}.")

    for query in ("the", "of", "dogs", "STRASSE", "12", "cre\u0300me", "蛋糕", "長" * 200):
        assert listed(client, q=query) == [story_id], query
    for query in ("dog", "creme", "1", "蛋"):
        assert listed(client, q=query) == [], query


def test_the_words_follow_a_correction_and_a_deletion(client, put):
    story_id = put("A man pitches the tent.")

    patch(
        client, {"id": story_id}, sentences=[{"position": 0, "text": "Rosa pitches it."}]
    ).raise_for_status()
    assert (listed(client, q="rosa day"), listed(client, q="tent")) == ([story_id], [])

    client.delete(f"/v1/stories/{story_id}")
    newcomer = put("A man sleeps.")
    assert (listed(client, q="rosa"), listed(client, q="man")) == ([], [newcomer])


def test_common_and_rare_words_find_just_the_stories_that_have_them(own_settings):
    vocabulary = ["day", "cake", "tent", "and", "near", "é", "x1"]
    texts = [
        " ".join(w for n, w in enumerate(vocabulary) if i % (n + 1) ** 2 == 0) for i in range(MAX_SORTED + 50)
    ]
    with open_storage(own_settings) as storage:
        ids = fill(storage.engine, (MadeUpVideo("Ours", [text]) for text in texts))

        @settings(max_examples=40)
        @given(
            st.lists(
                st.sampled_from([*vocabulary, "OURS", "AND"]) | st.text(max_size=3), min_size=1, max_size=3
            )
        )
        def check(parts):
            words = set(split_words(query := " ".join(parts) + " "))
            expected = [
                i for i, text in zip(ids, texts, strict=True) if words and words <= {"ours", *text.split()}
            ]
            page = StoryReader(storage.engine).page(Filters(q=query), 30)
            assert [story.id for story in page.stories] == expected[::-1][:30]

        check()


def test_a_deleted_storys_words_leave_sqlites_files(store, own_settings):
    if store.engine.name != "sqlite":
        pytest.skip("Postgres keeps its own files")
    kept = store.add_told(told("We met Quillfeather."))
    gone = store.add(sentences=2)
    store.ledger.finish(store.jobs[-1], told("We met Zyzzogeton."))
    store.ledger.remove(gone)

    held = b"".join(path.read_bytes() for path in own_settings.data_dir.glob("storyreel.db*"))
    assert b"uillfeather" in held
    assert b"yzzogeton" not in held
    assert [story.id for story in store.stories.page(Filters(q="met"), 5).stories] == [kept]


def test_a_files_hash_finds_its_stories(client, put):
    story_id, _ = put("ab" * 32), put("cd" * 32)

    assert listed(client, sha256="AB" * 32) == [story_id]
    assert listed(client, sha256="ef" * 32) == []
    assert client.get("/v1/stories", params={"sha256": "ab"}).status_code == 422


def test_capture_dates_go_by_the_cameras_clock_and_keep_its_offset(client, put):
    times = ["2024-12-31T23:30:00-08:00", "2025-01-01T00:30:00", "2025-06-01T12:00:00Z", None]
    eve, night, summer, _ = ids = [put(f"at {time}", captured_at=time) for time in times]

    assert [client.get(f"/v1/stories/{story_id}").json()["captured_at"] for story_id in ids] == times
    assert listed(client, captured_before="2025-01-01") == [eve]
    assert listed(client, captured_after="2025-01-01") == [summer, night]


def test_creation_dates_take_any_time_zone(client, put):
    story_id = put("now")
    created_at = client.get(f"/v1/stories/{story_id}").json()["created_at"]
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)

    assert listed(client, created_after=created_at, created_before=str(tomorrow)) == [story_id]
    assert listed(client, created_before=created_at) == []
    just_after = (datetime.fromisoformat(created_at) + timedelta(microseconds=1)).isoformat()
    assert listed(client, created_after=just_after) == listed(client, created_before="0001-01-01") == []
    assert listed(client, created_after="1900-01-01", created_before="9999-12-31") == [story_id]
    assert listed(client, created_after=created_at.replace("Z", "-01:00")) == []
    clock = (datetime.fromisoformat(created_at) + timedelta(minutes=30)).isoformat().removesuffix("+00:00")
    for offset in ("+01:00", "+0100"):  # As typed into a URL, with its plus unescaped.
        typed = client.get(f"/v1/stories?created_after={clock}{offset}")
        assert [story["id"] for story in typed.json()["items"]] == [story_id]


def test_a_filter_that_is_given_twice_is_refused_rather_than_half_ignored(client):
    response = client.get("/v1/stories?event_type=birthday&event_type=wedding")
    assert "'event_type' is given 2 times" in problem(response, 422, "invalid_option")


def test_pages_hold_still_while_stories_come_and_go(client, put):
    ids = [put(f"story {number}") for number in range(4)][::-1]

    first = client.get("/v1/stories", params={"limit": 2}).json()
    put("a newcomer")
    client.delete(f"/v1/stories/{ids[1]}")
    second = client.get("/v1/stories", params={"limit": 2, "cursor": first["next_cursor"]}).json()

    assert [story["id"] for story in first["items"] + second["items"]] == ids
    assert second["next_cursor"] is None


def test_events_are_counted_including_those_of_an_earlier_model(client, put, storyteller):
    put("one", event_type="birthday")
    put("two", event_type="birthday")
    regatta = put("three", event_type="retired_type")

    counts = {item["event_type"]: item["count"] for item in client.get("/v1/events").json()["items"]}

    assert counts == dict.fromkeys(storyteller.event_types, 0) | {"birthday": 2, "retired_type": 1}
    assert listed(client, event_type="retired_type") == [regatta]
