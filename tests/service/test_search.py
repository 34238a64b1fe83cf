"""The slide show shows an astronaut, coffee, a cat, a rocket and a motorcycle, for four seconds each."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from service_support import patch, post_photos, post_video, problem, retell, story_when
from store_support import told

from benchmarks.filling import MadeUpVideo, fill
from storyreel.search.lazy import LazySearch
from storyreel.search.searcher import MIN_SHORTLIST
from storyreel.store.media import MediaStore
from storyreel.store.records import Correction, Filters, SentenceEdit
from storyreel_models.story import MediaFile, Options, WriterName
from storyreel_models.vectors import unit

SLIDES = ["an astronaut", "a cup of coffee", "cat", "a rocket on its launch pad", "motorcycle"]


def search(client, q, **params):
    return client.get("/v1/search", params={"q": q, **params}).raise_for_status().json()["items"]


def found(client, q, **params):
    return {hit["story_id"] for hit in search(client, q, **params)}


def difference(jpeg, path):
    with Image.open(BytesIO(jpeg)) as ours, Image.open(path) as theirs:
        return np.abs(np.float32(ours.resize((32, 32))) - np.float32(theirs.resize((32, 32)))).mean()


@pytest.fixture
def slides(client, video):
    """In one sentence, so that most of what it shows goes unmentioned."""
    return post_video(client, video, sentences=1).raise_for_status().json()


def test_each_moment_is_found_once_and_shown_though_no_sentence_mentions_it(client, slides, photos):
    edits = [{"position": n, "text": "Time passes."} for n in range(len(slides["sentences"]))]
    patch(client, slides, title="Slides", sentences=edits).raise_for_status()

    for n, (query, photo) in enumerate(zip(SLIDES, photos.values(), strict=True)):
        hit, *others = search(client, query)
        assert not any(4 * n <= other["time_s"] < 4 * n + 4 for other in others)
        assert (hit["story_id"], hit["title"], hit["text"]) == (slides["id"], "Slides", "Time passes.")
        assert 4 * n <= hit["time_s"] < 4 * n + 4
        assert (hit["start_s"], hit["end_s"]) == pytest.approx((4 * n, 4 * n + 4), abs=1)
        assert difference(client.get(hit["thumbnail_url"]).content, photo) < 5


def test_a_frame_beside_a_cut_is_not_swapped_for_the_keyframe_across_it(client, slides, photos):
    for time_s, name in ((0, "astronaut"), (3.8, "astronaut"), (4, "coffee"), (20, "motorcycle")):
        frame = client.get(f"/v1/stories/{slides['id']}/frame", params={"time_s": time_s})
        assert difference(frame.content, photos[name]) < 5


def test_what_nothing_shows_finds_nothing(client, slides):
    for query in (
        "xqzv jkwp",
        "asdfghjkl",
        "a giraffe",
        "blowing out candles",
        "the",
        "",
        " ",
        "\0",
        '"* OR %',
    ):
        assert search(client, query) == [], query


def test_photos_are_found_and_filters_and_deletion_hold(client, slides, photos):
    album = post_photos(client, [photos["coffee"], photos["cat"]]).json()

    (hit,) = search(client, "cat", kind="photos")
    assert (hit["story_id"], hit["photo_index"], hit["time_s"], hit["start_s"]) == (
        album["id"],
        1,
        None,
        None,
    )
    assert difference(client.get(hit["thumbnail_url"]).content, photos["cat"]) < 5
    both = search(client, "cat")
    assert {hit["story_id"] for hit in both} == {album["id"], slides["id"]}
    assert both[0]["score"] >= both[1]["score"]
    assert search(client, "cat", limit=1) == both[:1]
    assert found(client, "cat", created_before=slides["created_at"]) == set()
    problem(client.get("/v1/search", params={"q": "cat", "event_type": "nonesuch"}), 422, "invalid_option")
    problem(client.get(f"/v1/stories/{album['id']}/frame", params={"time_s": 0}), 404, "not_found")

    client.delete(f"/v1/stories/{album['id']}")
    assert found(client, "cat") == {slides["id"]}


def test_corrections_are_found_at_once_and_throughout_a_retelling(client, stage, video):
    story = post_video(client, video, sentences=5).json()
    last = len(story["sentences"]) - 1
    assert found(client, "Rosalind") == found(client, "Ljubljana 1987") == set()

    sentence = {"position": last, "text": "Rosalind parks her pride and joy."}
    patch(client, story, title="Ljubljana, 1987", sentences=[sentence]).raise_for_status()
    (hit,) = search(client, "rosalind parking")
    assert (hit["text"], hit["time_s"] >= story["sentences"][last]["start_s"]) == (sentence["text"], True)
    assert len(search(client, "Ljubljana 1987")) == 1

    stage.curtain_up.clear()
    assert retell(client, story, sentences=2, wait=0).status_code == 202
    assert found(client, "cat") == found(client, "Rosalind") == {story["id"]}
    stage.curtain_up.set()
    story_when(client, story["id"], "done")
    assert found(client, "cat") == found(client, "Rosalind") == {story["id"]}


def test_without_the_original_a_hit_shows_its_sentences_picture(client, slides, library, data_dir):
    (data_dir / "media" / library.stories.submission(slides["id"]).media_folder / "0").unlink()

    hit = search(client, "cat")[0]
    sentence = next(each for each in slides["sentences"] if each["start_s"] <= hit["time_s"] < each["end_s"])
    assert client.get(hit["thumbnail_url"]).content == client.get(sentence["thumbnail_url"]).content
    problem(client.get(f"/v1/stories/{slides['id']}/frame", params={"time_s": 21}), 404, "not_found")


def test_a_large_original_is_not_fetched_from_a_bucket_for_a_picture(client, slides, monkeypatch):
    monkeypatch.setattr("storyreel.library.MAX_FETCHED_BYTES", slides["files"][0]["size_bytes"] - 1)
    urls = [f"/v1/stories/{slides['id']}/frame?time_s={time_s}" for time_s in range(2, 20, 4)]
    stored = {client.get(sentence["thumbnail_url"]).content for sentence in slides["sentences"]}

    assert not {client.get(url).content for url in urls} <= stored
    monkeypatch.setattr(MediaStore, "is_remote", True)
    assert {client.get(url).content for url in urls} <= stored


@pytest.fixture(scope="module")
def seen(storyteller, photos):
    files = [MediaFile(path, path.name) for path in photos.values()]
    return dict(
        zip(photos, storyteller.tell_photos(files, Options(WriterName.RETRIEVE)).embeddings, strict=True)
    )


def showing(*frames):
    times_s = tuple(np.arange(len(frames)) * 60 / len(frames))
    return replace(told("Time passes."), embeddings=np.stack(frames), frame_times_s=times_s, duration_s=60)


def test_past_the_shortlist_a_node_that_saw_every_change_agrees_with_a_new_one(store, seen):
    noise = 0.2 * unit(np.random.default_rng(0).standard_normal((3 * MIN_SHORTLIST, 4, 768)))
    crowd = fill(
        store.engine, (MadeUpVideo("Ours", ["Time passes."], unit(seen["coffee"] + n)) for n in noise)
    )
    old = LazySearch(store.engine)

    def ids(node, text, **filters):
        return [hit.story_id for hit in node.find(text, Filters(**filters), 20)]

    assert ids(old, "cat") == []
    story_id = store.add_told(showing(seen["coffee"], seen["cat"]))
    assert ids(old, "cat") == [story_id]

    store.ledger.retell(story_id, Options(WriterName.RETRIEVE, 3), store.enqueue)
    store.ledger.finish(store.jobs[-1], showing(seen["rocket"]))
    assert (ids(old, "rocket", event_type="other"), ids(old, "cat")) == ([story_id], [])

    store.ledger.correct(crowd[5], Correction("Rosalind", "wedding", ()))
    assert ids(old, "rosalind") == ids(old, "coffee", event_type="wedding") == [crowd[5]]

    gone = ids(old, "coffee")[:3]
    for each in gone:
        store.ledger.remove(each)
    hits = old.find("coffee", Filters(), 20)
    assert hits == LazySearch(store.engine).find("coffee", Filters(), 20)
    assert len({hit.story_id for hit in hits} - set(gone)) == 20


def test_a_sentence_is_found_by_its_very_words_though_it_holds_no_frame(store, seen):
    still = replace(showing(seen["cat"]), sentences=told("It sits by a bowl.", "It stays.").sentences)
    story_id = store.add_told(still)
    store.ledger.correct(story_id, Correction(None, None, (SentenceEdit(1, "Rosalind calls."),)))
    node = LazySearch(store.engine)

    times_s = {
        q: [hit.time_s for hit in node.find(q, Filters(), 20)] for q in ("Rosalind", "bowl", "bowling")
    }
    assert times_s == {"Rosalind": [30], "bowl": [0], "bowling": []}


def test_among_thousands_of_frames_one_word_finds_its_picture_and_no_look_alike(store, seen):
    videos = (MadeUpVideo("Ours", ["Time passes."], np.tile(frame, (1000, 1))) for frame in seen.values())
    names = dict(zip(fill(store.engine, videos), seen, strict=True))
    node = LazySearch(store.engine)
    expected = {
        **{name: [name] for name in seen},
        "cup": ["coffee"],
        "bike": ["motorcycle"],
        # The corpus lacks these words.
        "Katze": ["cat"],
        "gato": ["cat"],
        **{absent: [] for absent in ("dog", "tiger", "cake", "beach", "car", "qwerty")},
    }

    assert {q: [names[hit.story_id] for hit in node.find(q, Filters(), 20)] for q in expected} == expected


def test_a_word_finds_its_sentence_though_countless_other_frames_fit_better(store, seen):
    frames = np.stack([seen["cat"]] * 3000 + [seen["rocket"], seen["cat"], seen["coffee"]])
    said = ["Time passes."] * 3000 + ["A cat.", "Time passes.", "Another cat."]
    fill(store.engine, [MadeUpVideo("Ours", said, frames)])

    hits = LazySearch(store.engine).find("cat", Filters(), 20)
    assert hits[0].text == "Time passes."
    assert sorted(hit.text for hit in hits[1:]) == ["A cat.", "Another cat."]
