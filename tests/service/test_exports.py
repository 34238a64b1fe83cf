import base64
import json
import re
from email.message import Message

import pytest
from service_support import post_photos, post_video, problem, story_when

from storyreel.api import export_routes


def exported(client, story, format):
    return client.get(f"/v1/stories/{story['id']}/export", params={"format": format})


def names(response):
    """The plain name, and the full one."""
    message = Message()
    message["content-disposition"] = response.headers["content-disposition"]
    (kind, _), (_, plain), (_, (_, _, full)) = message.get_params(header="content-disposition")
    assert kind == "attachment"
    return plain, full.encode("latin-1").decode()


def test_a_corrected_story_is_exported_in_each_format(client, short_video):
    story = post_video(client, short_video, name="Fête 1.mp4").json()
    changes = {"title": '../Mia "5"; é', "event_type": "pet_care", "sentences": [{"text": "<b>A</b> --> &"}]}
    client.patch(f"/v1/stories/{story['id']}", json=changes).raise_for_status()

    vtt, srt, md, page = (exported(client, story, format) for format in ("vtt", "SRT", "md", "html"))

    assert vtt.text == "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n&lt;b&gt;A&lt;/b&gt; --&gt; &amp;\n\n"
    assert srt.text.startswith("1\n00:00:00,000 --> 00:00:02,000\n")
    assert md.text.startswith('# ../Mia "5"; é\n\n*Pet care · Fête 1.mp4 · 0:02*\n\n**0:00\N{EN DASH}0:02** ')
    (picture,) = re.findall(r"base64,([^\"]+)", page.text)
    assert base64.b64decode(picture) == client.get(story["sentences"][0]["thumbnail_url"]).content
    assert (names(vtt), names(page)) == (("F_te 1.vtt", "Fête 1.vtt"), ("Mia 5 _ _.html", "Mia 5 ; é.html"))
    assert vtt.headers["content-type"] == "text/vtt; charset=utf-8"


def test_photos_are_named_in_pages_and_timed_as_a_slide_show_in_subtitles(client, photos):
    story = post_photos(client, [photos["rocket"], photos["cat"]]).json()

    spans = re.findall(r"00:00:(\d\d),000", exported(client, story, "srt").text)
    assert spans == ["00", "05", "05", "10"]
    assert re.findall(r"\*\*(.+)\*\*", exported(client, story, "md").text) == ["rocket.jpg", "cat.jpg"]


def test_a_story_can_be_exported_once_it_is_told_and_while_it_is_told_again(client, stage, short_video):
    stage.curtain_up.clear()
    story = post_video(client, short_video, wait=0).json()
    assert "Wait" in problem(exported(client, story, "vtt"), 409, "story_unfinished")
    stage.curtain_up.set()
    told = story_when(client, story["id"], "done")

    stage.curtain_up.clear()
    assert client.post(f"/v1/stories/{story['id']}/retell?sentences=2&wait=0").status_code == 202
    assert told["text"] in exported(client, story, "vtt").text
    assert "vtt" in problem(exported(client, story, "pdf"), 422, "invalid_option")


def test_a_failed_story_has_nothing_to_export(client, black_video):
    story = story_when(client, post_video(client, black_video, wait=0).json()["id"], "failed")
    assert "failed" in problem(exported(client, story, "md"), 409, "story_unfinished")


def test_the_library_is_exported_a_page_at_a_time_with_the_lists_filters(
    client, short_video, photos, monkeypatch
):
    assert client.get("/v1/export").text == ""
    for name in ("cat", "rocket"):
        post_photos(client, [photos[name]])
    post_video(client, short_video)
    monkeypatch.setattr(export_routes, "MAX_PAGE_SIZE", 1)

    for filters, count in (({}, 3), ({"kind": "photos"}, 2)):
        lines = client.get("/v1/export", params=filters).text.splitlines()
        assert list(map(json.loads, lines)) == client.get("/v1/stories", params=filters).json()["items"]
        assert len(lines) == count


@pytest.mark.parametrize("query", ["event_type=nonsense", "limit=5"])
def test_the_librarys_export_refuses_a_bad_filter_before_it_begins(client, query):
    problem(client.get(f"/v1/export?{query}"), 422, "invalid_option")
