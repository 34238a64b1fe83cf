"""The corpus that ships, held to the rules in docs/corpus.md."""

import re
import shutil
from collections import Counter

import pytest

from storyreel_models.bundle import CORPUS, MANIFEST, Bundle, shipped_folder
from storyreel_models.errors import BundleError
from storyreel_models.retrieval.corpus import NO_EVENT, Place, read_corpus

LARGE_EVENTS = {"birthday", "camping", "christmas", "wedding"}
WITH_ACTIVITIES = {"sports", "cooking", "performance"}
RELATIONSHIP = (
    r"(?i)\b(mother|father|mom|dad|friends?|family|grand(ma|pa|mother|father|parents?)"
    r"|sister|brother|parents?|husband|wife|owner|relatives?)\b"
)


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(shipped_folder() / CORPUS)


def test_the_corpus_covers_what_it_promises(corpus):
    counts = Counter(scene.event_type for scene in corpus.scenes)
    assert counts.total() >= 10_000
    assert len(counts.keys() - {NO_EVENT}) >= 50
    assert counts.keys() >= LARGE_EVENTS | WITH_ACTIVITIES | {"graduation", "theme_park"}
    assert [event for event in LARGE_EVENTS if counts[event] < 400] == []
    assert counts[NO_EVENT] >= 1_800


def test_a_seen_sentence_has_6_to_16_words(corpus):
    assert [scene.seen for scene in corpus.scenes if not 6 <= len(scene.seen.split()) <= 16] == []


def test_both_voices_are_whole_sentences_without_digits_or_guessed_relationships(corpus):
    texts = [text for scene in corpus.scenes for text in (scene.seen, scene.told)]
    assert [text for text in texts if not re.fullmatch(r"[A-Z][^\d\[\]|]*[.!]", text)] == []
    assert [text for text in texts if re.search(RELATIONSHIP, text)] == []


def test_no_sentence_occurs_twice(corpus):
    texts = (text for scene in corpus.scenes for text in (scene.seen, scene.told))
    counts = Counter(" ".join(re.findall(r"\w+", text.lower())) for text in texts)
    assert [text for text, count in counts.items() if count > 1] == []


def test_a_story_has_a_title_and_5_to_15_scenes(corpus):
    assert [story for story in corpus.stories if not story.title or not 5 <= len(story.scenes) <= 15] == []


def test_every_event_type_can_open_and_close_a_story(corpus):
    places = {(scene.event_type, scene.place) for scene in corpus.scenes}
    assert {(event, place) for event in corpus.event_titles for place in Place} - places == set()


def test_sports_cooking_and_performances_name_their_activity(corpus):
    stories = [story for story in corpus.stories if story.event_type in WITH_ACTIVITIES]
    assert [story.title for story in stories if not story.activity] == []


def test_the_index_is_up_to_date(corpus):
    bundle = Bundle.load()
    assert len(bundle.scene_index()) == len(corpus.scenes)
    assert len(bundle.title_vectors) == len(corpus.titled_stories)


def test_an_index_is_out_of_date_after_one_changed_word(tmp_path, corpus):
    shutil.copytree(shipped_folder() / CORPUS, tmp_path / CORPUS)
    shutil.copy(shipped_folder() / MANIFEST, tmp_path)
    scene = corpus.scenes[0]
    path = tmp_path / CORPUS / f"{scene.event_type}.scenes"
    path.write_bytes(path.read_bytes().replace(scene.seen.encode(), b"Now " + scene.seen.encode()))
    with pytest.raises(BundleError, match="has changed since it was indexed"):
        Bundle.load(tmp_path)
