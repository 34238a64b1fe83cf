import io

import pytest
from PIL import Image
from service_support import post_photos, post_video

from storyreel_models.story import MAX_PHOTOS


def test_every_file_from_a_real_device_gives_a_story(client, shared, engine):
    if engine.name != "sqlite":
        pytest.skip("the database has no part in reading files")
    videos, photos = (sorted((shared / "data" / "devices" / kind).iterdir()) for kind in ("videos", "photos"))
    responses = [post_video(client, path) for path in videos]
    responses += [post_photos(client, photos[n : n + MAX_PHOTOS]) for n in range(0, len(photos), MAX_PHOTOS)]

    assert [response.text for response in responses if response.status_code != 201] == []
    stories = [response.json() for response in responses]
    assert sum(len(story["sentences"]) for story in stories[len(videos) :]) == len(photos) > 0
    for story in stories:
        assert story["text"]
        assert story["warnings"] == []
        for sentence in story["sentences"]:
            thumbnail = Image.open(io.BytesIO(client.get(sentence["thumbnail_url"]).content))
            assert (thumbnail.format, dict(thumbnail.getexif())) == ("JPEG", {})
