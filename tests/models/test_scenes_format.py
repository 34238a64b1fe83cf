from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel_models.errors import BadDataError
from storyreel_models.retrieval.corpus import (
    Corpus,
    Place,
    Scene,
    SceneStory,
    label_of,
    plain_text,
    read_corpus,
    read_scenes,
    write_corpus,
)

SYNTAX = ["#", "## ", "|", "\\", "[open] ", "[CLOSE]", "(activity: x)", "(", " ", "\n", "a"]
pieces = st.sampled_from(SYNTAX) | st.characters(codec="utf-8")
texts = st.lists(pieces, max_size=6).map("".join).map(plain_text)
sentences = st.tuples(texts, texts).map("word".join).map(plain_text)


@st.composite
def stories(draw):
    activity = draw(st.sampled_from([None, "ice_hockey"]))
    scene = st.builds(
        Scene, sentences, sentences, st.sampled_from(Place), st.just("sports"), st.just(activity)
    )
    return SceneStory(draw(texts), "sports", activity, tuple(draw(st.lists(scene, min_size=1, max_size=2))))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(stories(), min_size=1, max_size=2), sentences)
def test_any_text_comes_back_as_it_was_written(told, title):
    corpus = Corpus(tuple(told), {"sports": title})
    with TemporaryDirectory() as folder:
        write_corpus(corpus, Path(folder))
        assert read_corpus(Path(folder)) == corpus


def test_a_file_gives_its_title_stories_marks_and_voices(tmp_path):
    path = tmp_path / "Ice Sports.scenes"
    path.write_text(
        "# On ice\n## A match (activity: Ice Hockey)\n[open] A puck drops. | We began.\nA \\| B.\n"
    )
    scenes = (
        Scene("A puck drops.", "We began.", Place.OPEN, "ice_sports", "ice_hockey"),
        Scene("A | B.", "A | B.", Place.MIDDLE, "ice_sports", "ice_hockey"),
    )
    story = SceneStory("A match", "ice_sports", "ice_hockey", scenes)
    assert read_scenes(path) == Corpus((story,), {"ice_sports": "On ice"})


@pytest.mark.parametrize(
    "line",
    ["a | b | c", "| told", "[open]", "# A second title", pytest.param("a \\" * 300_000 + "x||", id="huge")],
)
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "a.scenes").write_text(f"# A title\n\n{line}\n")
    with pytest.raises(BadDataError, match=r"a\.scenes, line 3:"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("New Year's Eve", "new_years_eve"),
        ("../Fe\u0302te", "fête"),
        ("दीवाली", "दीवाली"),
        ("\uff21__b", "a_b"),
    ],
)
def test_names_become_lower_case_labels(name, label):
    assert label_of(name) == label
