import json

import pytest

from storyreel_models.errors import BadDataError
from storyreel_train.datasets.activitynet import read_activitynet
from storyreel_train.datasets.captions import Captioned, read_flickr8k, read_msrvtt
from storyreel_train.datasets.readable import readable_vist
from storyreel_train.datasets.timed import StoriedVideo, TimedSentence, TimedStory
from storyreel_train.datasets.video_story import read_video_story
from storyreel_train.datasets.vist import PhotoStory, read_vist


def saved(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def test_both_timed_layouts_give_the_same_values(tmp_path):
    saved(tmp_path / "a.txt", "kite.mp4\r\n1:00 1:15 It  lands.\r\n\r\n0:02 0:09 A kite rises.\r\n")
    entry = {"duration": 75, "timestamps": [[75, 60], [2, 9]], "sentences": [" It lands.", "A kite rises."]}
    story = TimedStory((TimedSentence(2, 9, "A kite rises."), TimedSentence(60, 75, "It lands.")))
    expected = [StoriedVideo("kite", (story,), 75)]
    assert read_video_story(tmp_path) == expected
    assert read_activitynet(saved(tmp_path / "a.json", {"kite": entry})) == expected


@pytest.mark.parametrize(
    ("typed", "seconds"), [("3:11:", 191), ("00:60", 60), ("12:8", 728), ("1:02:03", 3723)]
)
def test_times_are_read_as_people_typed_them(tmp_path, typed, seconds):
    (video,) = read_video_story(saved(tmp_path / "a.txt", f"kite.mp4\n0:00 {typed} A kite rises."))
    assert video.duration_s == seconds


def test_a_video_gathers_its_stories_from_all_files(tmp_path):
    for name, video in [("a", "kite"), ("b", "boat"), ("c", "kite")]:
        saved(tmp_path / f"{name}.txt", f"{video}.mp4\n0:00 0:05 Story {name}.")
    told = {video.name: [story.text for story in video.stories] for video in read_video_story(tmp_path)}
    assert told == {"boat": ["Story b."], "kite": ["Story a.", "Story c."]}


@pytest.mark.parametrize(
    ("text", "line"),
    [("kite.mp4\n\n0:01 A kite.", 3), ("kite.mp4\n0:09 0:01 A kite.", 2), ("0:00 0:01 A.\n0:01 0:02 B.", 1)],
)
def test_a_bad_story_line_is_named(tmp_path, text, line):
    with pytest.raises(BadDataError, match=rf"a\.txt, line {line}:"):
        read_video_story(saved(tmp_path / "a.txt", text))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{\n"kite": }', "line 2"),
        ({"kite": {"duration": 1, "timestamps": [], "sentences": ["A."]}}, "at kite"),
    ],
)
def test_a_bad_place_in_json_is_named(tmp_path, content, named):
    with pytest.raises(BadDataError, match=rf"a\.json is not an ActivityNet.*{named}"):
        read_activitynet(saved(tmp_path / "a.json", content))


def test_vist_sentences_follow_the_order_of_their_photos(tmp_path):
    ids = {"story_id": "7", "album_id": "3"}
    annotations = [
        [ids | {"photo_flickr_id": photo, "worker_arranged_photo_order": order, "text": text}]
        for photo, order, text in [("20", 1, "it flew ."), ("90", 0, "we ran .")]
    ]
    content = {"albums": [{"id": "3", "vist_label": "beach"}], "annotations": annotations}
    expected = PhotoStory("7", "3", ("90", "20"), ("we ran .", "it flew ."), "beach")
    assert read_vist(saved(tmp_path / "a.json", content)) == [expected]


@pytest.mark.parametrize(
    ("published", "readable"),
    [
        (
            "[female] [female] did n't see [male] 's kite , but i did",
            "Someone didn't see someone's kite, but I did.",
        ),
        ("my friend [male] rowed to location , location !", "My friend rowed to a place!"),
        ("we saw the old location location . it 's big .", "We saw the old place. It's big."),
        ("an organization sang `` hello '' .", 'A group sang "hello".'),
    ],
)
def test_vist_text_is_made_readable(published, readable):
    assert readable_vist(published) == readable


def test_both_caption_layouts_give_the_same_values(tmp_path):
    expected = [Captioned("kite", ("A kite .", "It flies ."))]
    sentences = [{"video_id": "kite", "caption": caption} for caption in expected[0].captions]
    assert (
        read_flickr8k(saved(tmp_path / "a.txt", "kite.jpg#0 A kite .\nkite.jpg#1\tIt flies .\n")) == expected
    )
    assert read_msrvtt(saved(tmp_path / "a.json", {"sentences": sentences})) == expected
    with pytest.raises(BadDataError, match="line 2"):
        read_flickr8k(saved(tmp_path / "a.txt", "kite.jpg#0 A kite .\nIt flies .\n"))


def test_the_published_files_load_whole(shared):
    data = shared / "data"
    videos = read_video_story(data / "video_story")
    stories = [story for video in videos for story in video.stories]
    assert (len(videos), len(stories), sum(len(story.sentences) for story in stories)) == (104, 529, 7154)
    assert len(read_activitynet(data / "activitynet/train.json")) == 9999
    assert [len(story.sentences) for story in read_vist(data / "vist/sample.story-in-sequence.json")] == [
        5
    ] * 5
    assert [len(clip.captions) for clip in read_msrvtt(data / "msrvtt/videodatainfo.json")] == [20] * 700
    assert [len(photo.captions) for photo in read_flickr8k(data / "flickr8k/Flickr8k.token.txt")] == [
        5
    ] * 3000
