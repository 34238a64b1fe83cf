import faiss
import numpy as np
import pytest

from benchmarks.large_index import synthetic_pictures, synthetic_sentences
from storyreel_models.bundle import Bundle, shipped_folder
from storyreel_models.errors import BundleError
from storyreel_models.matching import Matcher
from storyreel_models.nets.encoder import Encoders, EncodersConfig
from storyreel_models.nets.resbrnn import ResBRNN
from storyreel_models.retrieval.corpus import read_corpus
from storyreel_models.retrieval.index import MAX_EXACT_VECTORS, VectorIndex
from storyreel_models.vectors import unit

REAL = unit(np.random.default_rng(0).standard_normal((500, 64)))
QUERIES = synthetic_pictures(REAL, 15)


@pytest.fixture(scope="module")
def vectors():
    return synthetic_sentences(REAL, MAX_EXACT_VECTORS + 1)


@pytest.fixture(scope="module")
def large(vectors):
    return VectorIndex.build(vectors)


def test_a_small_index_is_exact_and_gives_no_more_than_it_holds():
    _, rows = VectorIndex.build(REAL[:20]).search(QUERIES, 32)
    assert np.array_equal(rows, np.argsort(-QUERIES @ REAL[:20].T))


def test_a_large_index_finds_the_nearest_with_their_true_cosines(large, vectors):
    cosines = QUERIES @ vectors.T
    scores, rows = large.search(QUERIES, 32)
    exact = np.argsort(-cosines)[:, :32]
    assert np.mean([np.isin(true, found) for true, found in zip(exact, rows, strict=True)]) >= 0.95
    assert scores == pytest.approx(np.take_along_axis(cosines, rows, axis=1), abs=1e-5)
    assert (np.diff(scores) <= 0).all()


def test_every_row_is_real_even_for_a_query_that_all_vectors_tie_on(large):
    _, rows = large.search(np.vstack([QUERIES[:1], np.zeros_like(QUERIES[:1])]), 2000)
    assert rows.min() >= 0
    assert [len(set(found)) for found in rows] == [2000, 2000]


def test_a_saved_index_takes_only_the_vectors_that_it_was_built_from(large, vectors):
    saved = large.arrays()
    assert len(VectorIndex.restore(vectors + 1e-6, saved)) == len(vectors)
    for other, arrays in [(unit(vectors + 0.01), saved), (vectors, {})]:
        with pytest.raises(BundleError, match="other vectors"):
            VectorIndex.restore(other, arrays)
    with pytest.raises(BundleError, match="damaged"):
        VectorIndex.restore(vectors, saved | {"codes": saved["codes"][:999]})


def test_a_bundle_loads_its_large_index_without_building_it(tmp_path, monkeypatch, large, vectors):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/other.scenes").write_text("".join(f"Scene {row}.\n" for row in range(len(vectors))))
    # Untrained, the encoders leave vectors as they are.
    encoders = Encoders(EncodersConfig(frame_size=64, word_size=64, hidden_size=4))
    Matcher(encoders, ResBRNN(Matcher.load(shipped_folder()).resbrnn.config)).save(tmp_path)
    Bundle(tmp_path, read_corpus(tmp_path / "corpus"), vectors, vectors[:0]).save()
    monkeypatch.delattr(faiss, "PCAMatrix")
    scores, _ = Bundle.load(tmp_path).scene_index().search(QUERIES, 1)
    assert scores == pytest.approx(large.search(QUERIES, 1)[0], abs=1e-3)
