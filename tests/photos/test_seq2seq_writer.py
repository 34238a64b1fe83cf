import re
from dataclasses import replace

import pytest

from storyreel_models.bundle import Bundle
from storyreel_models.checking import NEIGHBOURS
from storyreel_models.errors import BundleError
from storyreel_models.retrieval.corpus import Corpus, Place, Scene, SceneStory
from storyreel_models.retrieval.retriever import Evidence, Match
from storyreel_models.story import MediaFile, Options, WriterName, ignore_progress
from storyreel_models.writers.moment import Moment
from storyreel_models.writers.seq2seq import Seq2SeqWriter
from storyreel_train.photos.served_lessons import CorpusSearch
from storyreel_train.statistics import repeated_share

SENTENCE = re.compile(r"[A-Z][\w-]*(?:(?:[,:;.]? |')[\w-]+)+'?[.!?]")


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load()


def moments_of(bundle, rows):
    """The corpus's own scenes, in place of photos."""
    moments = []
    for vector in bundle.scene_vectors[rows]:
        nearest = (bundle.scene_vectors @ vector).argsort()[::-1][:NEIGHBOURS].tolist()
        matches = tuple(Match(bundle.corpus.scenes[row], row, 1.0, None) for row in nearest)
        moments.append(Moment(vector[None], Evidence(matches[0], matches, None)))
    return moments


def test_the_story_says_what_each_photo_shows(storyteller, photos, bundle):
    files = [MediaFile(photos[name], name) for name in ("cat", "coffee", "motorcycle")]

    story = storyteller.tell_photos(files, Options(WriterName.SEQ2SEQ))

    told = {scene.told for scene in bundle.corpus.scenes}
    for sentence, subject in zip(story.sentences, ("cat", "coffee|cup", "motorcycle|bike"), strict=True):
        assert re.search(subject, sentence.text)
        assert SENTENCE.fullmatch(sentence.text)
        assert any(re.search(subject, text) for text in sentence.evidence)
        assert told.issuperset(sentence.evidence)


@pytest.mark.parametrize("rows", [[7], [7, 900], [7] * 50], ids=["one", "two", "fifty alike"])
def test_any_number_of_photos_gets_proper_sentences_and_no_repeats(bundle, rows):
    lines = Seq2SeqWriter(bundle).write(moments_of(bundle, rows), ignore_progress).values()

    texts = [line.text for line in lines]
    assert len(set(texts)) == len(rows)
    assert [text for text in texts if not SENTENCE.fullmatch(text)] == []
    assert repeated_share([" ".join(texts)]) < 0.03


def test_a_corpus_of_one_scene_in_unknown_words_will_do(bundle):
    scene = Scene("Ein Zwergkaninchen döst.", "[male] Zwergkaninchen <end> döste", Place.MIDDLE, "pets", None)
    corpus = Corpus((SceneStory("", "pets", None, (scene,)),), {"pets": "Pets"})
    tiny = replace(bundle, corpus=corpus, scene_vectors=bundle.scene_vectors[:1])

    lines = Seq2SeqWriter(tiny).write(moments_of(tiny, [0, 0, 0]), ignore_progress).values()

    assert [line.evidence for line in lines] == [(scene.told,)] * 3
    assert all(SENTENCE.fullmatch(line.text) for line in lines)


def test_the_model_comes_from_the_bundles_own_folder(bundle, tmp_path):
    with pytest.raises(BundleError, match="'two-channel'"):
        Seq2SeqWriter(replace(bundle, folder=tmp_path))


def test_a_training_scene_gets_no_evidence_from_its_own_story(bundle):
    own = bundle.corpus.stories[0].scenes
    pictures = bundle.scene_vectors[:5]

    allowed, kept_out = CorpusSearch(bundle).evidence([pictures, pictures], [(), {0}])

    assert allowed[0] == allowed[2] == tuple(scene.told for scene in own[:5])
    assert {text for story in kept_out for text in story}.isdisjoint(scene.told for scene in own)
