import logging

from prometheus_client.parser import text_string_to_metric_families
from service_support import eventually, post_photos, post_video, story_when


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_show_the_queue_and_the_requests(client, serving, short_video, photos, stage):
    stage.curtain_up.clear()
    with serving() as fresh:
        post_photos(fresh, [photos["cat"]])
        story_when(client, post_video(fresh, short_video, wait=0).json()["id"], "running")
        fresh.get("/a/made-up/path")

        shown = metrics(fresh)

    stories = {key[1:]: value for key, value in shown.items() if key[0] == "storyreel_stories" and value}
    requests = {key[1:]: value for key, value in shown.items() if key[0] == "storyreel_request_seconds_count"}
    assert stories == {("photos", "done"): 1, ("video", "running"): 1}
    assert requests == {("tell_photos", "201"): 1, ("tell_video", "202"): 1, ("none", "404"): 1}
    assert shown["storyreel_oldest_unfinished_seconds", "video"] > 0
    assert shown["storyreel_oldest_unfinished_seconds", "photos"] == 0
    assert shown["storyreel_workers",] == 1


def test_the_log_follows_a_story_by_its_id_and_holds_none_of_its_words(client, short_video, caplog):
    caplog.set_level(logging.INFO, "storyreel")
    story = post_video(client, short_video, name="private holiday.mp4").json()
    client.delete(f"/v1/stories/{story['id']}")

    for step in ("queued", "begun", "told", "deleted"):
        eventually(lambda step=step: f"Story {story['id']} is {step}" in caplog.text)
    assert "private" not in caplog.text
    assert story["text"] not in caplog.text
