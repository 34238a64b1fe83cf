"""Real models, on real pictures."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import av
import pytest
from PIL import Image, ImageDraw, ImageFont

from storyreel_models.errors import InvalidOptionError, MediaLimitError
from storyreel_models.media.reading import MediaReader
from storyreel_models.story import MAX_PHOTOS, MediaFile, Options, WriterName

SUBJECTS = {
    "astronaut": "person|someone|astronaut|suit|uniform|flag|one of us",
    "coffee": "coffee|cup|espresso",
    "cat": "cat",
    "rocket": "rocket|launch|tower",
    "motorcycle": "motorcycle|motorbike",
}
WRITERS = [WriterName.EVIDENCE, WriterName.RETRIEVE]
OPENS = r"\b(begin|began|start|started|first|opened|opens)\b"
ENDS = r"\b(end|ended|finished|last|closed|wrapped)\b"


def film(path, shots):
    """At a frame a second, every one a keyframe. A shot is a picture and its seconds."""
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", rate=1, width=480, height=360, options={"g": "1", "preset": "ultrafast"}
        )
        for picture, seconds in shots:
            for _ in range(seconds):
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return MediaFile(path, path.name)


@pytest.fixture(scope="module")
def pictures(photos):
    def opened(path):
        with Image.open(path) as image:
            return image.resize((480, 360))

    card = Image.new("RGB", (480, 360))
    ImageDraw.Draw(card).text((240, 180), "Our Summer\nPart One", "white", ImageFont.load_default(44), "mm")
    return {name: opened(path) for name, path in photos.items()} | {"card": card}


def files(photos, *names):
    return [MediaFile(photos[name], name) for name in names]


def assert_about(story, names):
    for name, sentence in zip(names, story.sentences, strict=True):
        assert re.search(SUBJECTS[name], sentence.text, re.IGNORECASE), sentence.text
        assert re.fullmatch(r"[A-Z].*[.!]", sentence.text)
        assert sentence.evidence


@pytest.mark.parametrize("writer", WRITERS)
def test_a_video_is_told_whole_in_order_and_the_same_each_time(storyteller, video, writer):
    fractions = []
    story = storyteller.tell_video(MediaFile(video, "slides"), Options(writer), fractions.append)
    assert_about(story, SUBJECTS)
    assert [sentence.start_s for sentence in story.sentences] == pytest.approx([0, 4, 8, 12, 16], abs=1)
    assert all(before.end_s == after.start_s for before, after in pairwise(story.sentences))
    assert story.sentences[-1].end_s == pytest.approx(20)
    assert story.embeddings.shape == (len(story.frame_times_s), 768)
    assert fractions == sorted(fractions)
    assert storyteller.tell_video(MediaFile(video, "slides"), Options(writer)).sentences == story.sentences


@pytest.mark.parametrize("writer", WRITERS)
def test_photos_are_told_in_the_first_person_with_a_beginning_and_an_end(storyteller, photos, writer):
    names = ["coffee", "motorcycle", "rocket", "cat"]
    story = storyteller.tell_photos(files(photos, *names), Options(writer))
    texts = [sentence.text.lower() for sentence in story.sentences]
    assert_about(story, names)
    assert [sentence.photo_index for sentence in story.sentences] == [0, 1, 2, 3]
    assert [bool(re.search(OPENS, text)) for text in texts] == [True, False, False, False]
    assert [bool(re.search(ENDS, text)) for text in texts] == [False, False, False, True]
    assert re.search(r"\b(we|our|us)\b", " ".join(texts))


@pytest.mark.parametrize("writer", WRITERS)
def test_one_photo_neither_opens_nor_ends(storyteller, photos, writer):
    story = storyteller.tell_photos(files(photos, "cat"), Options(writer))
    assert_about(story, ["cat"])
    assert not re.search(f"{OPENS}|{ENDS}", story.text.lower())


def test_the_most_photos_get_a_sentence_each_without_inventing_for_copies(storyteller, photos):
    story = storyteller.tell_photos(files(photos, *list(SUBJECTS) * 10), Options(WriterName.RETRIEVE))
    assert len(story.sentences) == MAX_PHOTOS
    assert len({sentence.text for sentence in story.sentences}) >= 0.9 * MAX_PHOTOS
    assert not re.search(
        "owl|spider|dog|toddler", " ".join(sentence.text for sentence in story.sentences[2::5])
    )


def test_a_title_card_is_left_out_and_a_short_moment_is_not(storyteller, pictures, tmp_path):
    shots = [
        (pictures["card"], 30),
        (pictures["cat"], 400),
        (pictures["coffee"], 8),
        (pictures["motorcycle"], 280),
    ]
    story = storyteller.tell_video(film(tmp_path / "long.mp4", shots), Options(WriterName.RETRIEVE))
    assert_about(story, ["cat", "coffee", "motorcycle"])
    assert (story.sentences[1].start_s, story.sentences[1].end_s) == pytest.approx((430, 438), abs=6)


@pytest.fixture(scope="module")
def brief_coffee(pictures, tmp_path_factory):
    shots = [(pictures["cat"], 355), (pictures["coffee"], 8), (pictures["cat"], 357)]
    return film(tmp_path_factory.mktemp("brief") / "long.mp4", shots)


def test_a_brief_moment_gets_a_closer_look_and_is_told(storyteller, brief_coffee):
    fractions = []
    story = storyteller.tell_video(brief_coffee, Options(WriterName.RETRIEVE), fractions.append)
    assert re.search(SUBJECTS["coffee"], story.text)
    assert sum(355 <= time_s < 363 for time_s in story.frame_times_s) > 1
    assert fractions == sorted(fractions)


def test_a_closer_look_that_finds_only_damage_does_not_fail_the_story(storyteller, brief_coffee, tmp_path):
    (ruined := tmp_path / "ruined.mp4").write_bytes(bytes(1000))

    class RuinedLater(MediaReader):
        def frames_near(self, file, times_s, progress):
            return super().frames_near(MediaFile(ruined, file.name), times_s, progress)

    story = storyteller.tell_video(brief_coffee, Options(WriterName.RETRIEVE), reader=RuinedLater())
    assert re.search(SUBJECTS["cat"], story.text)
    assert sum(355 <= time_s < 363 for time_s in story.frame_times_s) == 1


def test_a_story_of_no_known_event_is_named_for_what_it_shows(storyteller, photos):
    story = storyteller.tell_photos(files(photos, "motorcycle"), Options(WriterName.RETRIEVE))
    assert re.search(SUBJECTS["motorcycle"], story.title, re.IGNORECASE)


def test_a_video_of_nothing_but_a_title_card_says_so(storyteller, pictures, tmp_path):
    story = storyteller.tell_video(
        film(tmp_path / "card.mp4", [(pictures["card"], 5)]), Options(WriterName.RETRIEVE)
    )
    assert len(story.sentences) == 1
    assert re.search("title|text|words", story.text.lower())


def test_a_video_is_told_in_as_many_sentences_as_are_asked_for(storyteller, video):
    story = storyteller.tell_video(MediaFile(video, "slides"), Options(WriterName.RETRIEVE, sentences=2))
    assert len(story.sentences) == 2


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("sentences", [None, 5])
def test_a_video_of_one_frame_gets_one_sentence(storyteller, pictures, tmp_path, writer, sentences):
    story = storyteller.tell_video(
        film(tmp_path / "one.mp4", [(pictures["cat"], 1)]), Options(writer, sentences)
    )
    assert_about(story, ["cat"])
    assert (story.sentences[0].start_s, story.sentences[0].end_s) == (0, 1)


def test_progress_holds_still_while_a_file_is_read_again(storyteller, video):
    class ReadingTwice(MediaReader):
        def each(self, read, files, progress):
            super().each(read, files, progress)
            return super().each(read, files, progress)

    fractions = []
    options = Options(WriterName.RETRIEVE)
    storyteller.tell_video(MediaFile(video, "slides"), options, fractions.append, ReadingTwice())
    assert fractions == sorted(fractions)


def test_stories_told_at_once_are_the_same_as_when_told_alone(storyteller, photos):
    def tell(names):
        return storyteller.tell_photos(files(photos, *names), Options(WriterName.EVIDENCE)).sentences

    albums = [["cat", "coffee"], ["rocket"]]
    with ThreadPoolExecutor(2) as pool:
        at_once = list(pool.map(tell, albums))
    assert at_once == [tell(album) for album in albums]


def test_what_cannot_be_told_is_refused_before_any_work(storyteller, photos, video):
    with pytest.raises(InvalidOptionError, match="no writer 'seq2seq' for video"):
        storyteller.tell_video(MediaFile(video, "slides"), Options(WriterName.SEQ2SEQ))
    with pytest.raises(MediaLimitError, match="not 51"):
        storyteller.tell_photos(files(photos, *["cat"] * 51), Options(WriterName.RETRIEVE))
