import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_support import listed, patch, post_photos, post_video, problem, read, story_when

from storyreel.store.corrections import Line, carry_over
from storyreel_models.story import Sentence


@pytest.fixture
def story(client, photos):
    return post_photos(client, [photos["cat"], photos["rocket"]]).raise_for_status().json()


def event_counts(client):
    return {
        item["event_type"]: item["count"]
        for item in client.get("/v1/events").json()["items"]
        if item["count"]
    }


def test_the_text_the_list_and_the_event_counts_follow_a_correction(client, story):
    line = "Zoë waves 👩‍🚀 <b>goodbye</b>."

    corrected = patch(
        client,
        story,
        title=" Mia's\n wedding ",
        event_type="Wedding",
        sentences=[{"position": 1, "text": line}],
    ).json()

    first, second = story["sentences"]
    assert (
        corrected
        == read(client, story)
        == story
        | {
            "title": "Mia's wedding",
            "event_type": "wedding",
            "event_score": 1,
            "activity": None,
            "text": f"{first['text']} {line}",
            "sentences": [first, second | {"text": line, "corrected": True}],
            "corrected": True,
        }
    )
    assert (
        listed(client, q="mia zoë", event_type="wedding") == listed(client, q=first["text"]) == [story["id"]]
    )
    assert listed(client, q=second["text"]) == []
    assert event_counts(client) == {"wedding": 1}


def test_what_is_sent_back_unchanged_is_no_correction(client, story):
    same = {name: story[name] for name in ("title", "event_type", "sentences")}
    assert patch(client, story, **same).json() == patch(client, story).json() == story

    story["sentences"][1]["text"] = "Lift-off."
    sentences = patch(client, story, **same).json()["sentences"]
    assert [sentence["corrected"] for sentence in sentences] == [False, True]


def test_a_bad_correction_is_named_and_changes_nothing(client, story):
    good = {"position": 0, "text": "Fine."}
    for cause, change in {
        "title='  ': it cannot be empty": {"title": "  "},
        "title='\\u200b': it cannot be empty": {"title": "\N{ZERO WIDTH SPACE}"},
        "at most 200": {"title": "a" * 100_000},
        "control characters": {"title": "a\0b"},
        "valid string": {"title": "\ud800"},
        "no event type 'moon_landing'": {"event_type": "moon landing"},
        "no event type ''": {"event_type": ""},
        "titel": {"titel": "Mine"},
        "in UTF-8": {"\ud800": "Mine"},
        "no sentence 2": {"title": "Fine", "sentences": [good, {"position": 2, "text": "No."}]},
        "sentences.0.position=-1": {"sentences": [good | {"position": -1}]},
        "sentences.0.positon": {"sentences": [{"positon": 1, "text": "No."}]},
        "sentences.0.text: Field required": {"sentences": [{"position": 1}]},
        "sentence 0 more than once": {"sentences": [good, good]},
        "Only its text": {"sentences": story["sentences"][1:]},
        "not a JSON object": ["title"],
    }.items():
        headers = {"Content-Type": "application/json"}
        response = client.patch(f"/v1/stories/{story['id']}", content=json.dumps(change), headers=headers)
        detail = problem(response, 422, "invalid_option")
        assert cause in detail
        assert len(detail) < 1000
    assert read(client, story) == story


@pytest.mark.parametrize(
    ("body", "media_type"),
    [
        (b"", "application/json"),
        (b"{", "application/json"),
        (b'"\xff"', "application/json"),
        (b"{}", "text/plain"),
    ],
)
def test_a_body_that_is_not_json_is_told_how_to_be(client, body, media_type):
    response = client.patch(f"/v1/stories/{'0' * 26}", content=body, headers={"Content-Type": media_type})
    assert "Content-Type: application/json" in problem(response, 422, "invalid_option")


def test_a_huge_body_is_refused(client):
    problem(patch(client, {"id": "0" * 26}, title="a" * 2**20), 413, "upload_too_large")


def test_only_a_story_that_has_been_told_can_be_corrected(client, short_video, stage):
    stage.curtain_up.clear()
    problem(
        patch(
            client,
            story_when(client, post_video(client, short_video, wait=0).json()["id"], "running"),
            title="Ours",
        ),
        409,
        "story_unfinished",
    )
    problem(patch(client, {"id": "0" * 26}, title="Ours"), 404, "not_found")


@given(st.sets(st.integers(1, 59), max_size=6), st.sets(st.integers(0, 59), max_size=6))
def test_every_correction_is_carried_over_to_a_clip_that_holds_its_moment(cuts, moments):
    told = [Sentence("Told.", (), b"new", *span) for span in pairwise([0, *sorted(cuts), 60])]
    corrected = [Line(Sentence(f"At {moment}.", (), b"old"), moment) for moment in sorted(moments)]

    lines = carry_over(corrected, told)

    edges = [edge for line in lines for edge in (line.sentence.start_s, line.sentence.end_s)]
    assert (edges[0], edges[1:-1:2], edges[-1]) == (0, edges[2::2], 60)
    kept = [line for line in lines if line.corrected_moment is not None]
    assert [line.sentence.text for line in kept] == [line.sentence.text for line in corrected]
    assert all(line.sentence.start_s <= line.corrected_moment < line.sentence.end_s for line in kept)
    untouched = [clip for clip in told if not any(clip.start_s <= moment < clip.end_s for moment in moments)]
    assert [line.sentence for line in lines if line not in kept] == untouched
