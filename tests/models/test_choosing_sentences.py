from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel_models.retrieval.assignment import NEAREST, assign
from storyreel_models.retrieval.choice import Option, choose, choose_or_drop

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def assigned(scores):
    ranked = np.argsort(-scores, axis=1)
    return assign(lambda count: (np.take_along_axis(scores, ranked[:, :count], axis=1), ranked[:, :count]))


@seeded
@given(st.integers(0, 2**32), st.integers(1, NEAREST), st.integers(NEAREST, 7))
def test_the_assignment_is_the_best_of_all_without_duplicates(seed, clips, sentences):
    scores = np.random.default_rng(seed).random((clips, sentences))
    best = max(scores[range(clips), rows].sum() for rows in permutations(range(sentences), clips))
    rows = assigned(scores)
    assert len(set(rows)) == clips
    assert scores[range(clips), rows].sum() == pytest.approx(best)


def test_the_search_widens_when_all_clips_want_the_same_few():
    assert sorted(assigned(np.tile(np.arange(30.0), (11, 1)))) == list(range(19, 30))


def test_sentences_repeat_only_when_there_are_too_few():
    assert sorted(assigned(np.tile([1.0, 2.0], (4, 1)))) == [0, 0, 1, 1]


def test_a_near_repeat_gives_way_to_a_sentence_nearly_as_good():
    first = [Option("A cook stirs a pot on the stove.", 1.0)]
    second = [Option("Someone stirs a pot on the stove.", 0.9), Option("Soup simmers in a kitchen.", 0.8)]
    assert choose([first, second]) == [0, 1]


def test_so_does_one_that_says_the_same_in_other_words():
    same, other = np.eye(2)
    first = [Option("Someone is skateboarding.", 1.0, same)]
    second = [Option("A person rides a board.", 1.0, same), Option("A crowd looks on.", 0.8, other)]
    assert choose([first, second]) == [0, 1]


def test_but_not_to_one_that_is_probably_false():
    first = [Option("A cook stirs a pot on the stove.", 1.0)]
    second = [Option("Soup simmers in a pot.", 1.0), Option("A dog runs along the beach.", 0.2)]
    assert choose([first, second]) == [0, 0]


@seeded
@given(st.integers(0, 2**32), st.integers(1, 8))
def test_no_sentence_is_chosen_twice_while_another_is_about_as_good(seed, places):
    generator = np.random.default_rng(seed)
    texts = [f"{letter * 3}." for letter in "abcdefghij"]
    options = [
        [Option(text, generator.random() / 10) for text in generator.permutation(texts)[:8]]
        for _ in range(places)
    ]
    assert len({offered[pick].text for offered, pick in zip(options, choose(options), strict=True)}) == places


def test_a_place_that_could_only_say_the_same_again_is_dropped():
    said = ["A cook prepares food.", "Someone prepares food.", "Onions fry in a pan."]
    assert choose_or_drop([[Option(text, 1.0)] for text in said], [0.7] * 3) == {0: 0, 2: 0}


def test_a_doubtful_place_is_dropped_unless_it_needs_little_or_is_the_last():
    options = [[Option("A dog runs.", 0.6)], [Option("A cake burns.", 0.5)]]
    assert list(choose_or_drop(options, [0.7, 0.4])) == [1]
    assert list(choose_or_drop(options, [0.7, 0.7])) == [0]
