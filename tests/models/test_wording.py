import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel_models.retrieval.corpus import Place
from storyreel_models.words import lemmas
from storyreel_models.writers.drafting import can_be_seen
from storyreel_models.writers.flow import flowing
from storyreel_models.writers.moment import Moment
from storyreel_models.writers.voice import is_faithful, led_by, placed, places


def moments(*shots):
    """Each is a time, and the number of the place that it shows."""
    return [Moment(np.eye(9, dtype=np.float32)[[place]], None, time_s) for time_s, place in shots]


@pytest.mark.parametrize(
    ("text", "sayable"),
    [
        ("A child blows out the candles on a cake.", True),
        ("People open gifts by a Christmas tree.", True),
        ("A child blows out 7 candles.", False),
        ('A sign reads "Welcome home".', False),
        ("People walk through a street in Paris.", False),
        ("A mother holds a baby.", False),
        ("A cook wipes his hands.", False),
        ("Grandma cuts the cake.", False),
        ("Paris glows at night.", False),
        ("Women dance on a stage.", False),
        ("A hand holds a bowl of food in a bowl.", False),
        ("A child blows out the", False),
    ],
)
def test_a_draft_states_only_what_can_be_seen(text, sayable):
    assert can_be_seen(text, ["A Christmas tree stands in the room."]) is sayable


@pytest.mark.parametrize(
    ("told", "faithful"),
    [
        ("We rode our bikes down a hill.", True),
        ("Our day began with people riding bikes down a hill.", True),
        ("We rode our new bikes down a hill.", False),
        ("The kids rode bikes down a hill.", False),
        ("We had a hill.", False),
        ("We finished first down a hill on bikes.", False),
    ],
)
def test_a_retelling_adds_voice_and_no_facts(told, faithful):
    assert is_faithful(told, "People ride bikes down a hill.") is faithful


@pytest.mark.parametrize(
    ("seen", "told", "faithful"),
    [
        ("A toddler rides a bike.", "Our little one rode a bike.", True),
        ("A child rides a bike.", "Our baby rode a bike.", False),
        ("A little dog runs on the grass.", "Our child ran on the grass.", False),
        ("A person does not wear a helmet.", "We did wear a helmet.", False),
    ],
)
def test_a_retelling_keeps_ages_and_denials(seen, told, faithful):
    assert is_faithful(told, seen) is faithful


@pytest.mark.parametrize(
    "facts",
    [
        ["Two people wrestle on a mat.", "People cheer from the stands."],
        ["A baby goat drinks milk.", "A baby sleeps in a cot."],
        ["People stand in a church.", "People carrying candles circle a font."],
    ],
)
def test_a_word_in_common_is_not_the_same_subject(facts):
    assert flowing(facts, moments((0, 0), (5, 0)))[1] == led_by("Then", facts[1])


def test_only_a_story_of_two_or_more_has_a_beginning_and_an_end():
    assert places(1) == [Place.MIDDLE]
    assert places(2) == [Place.OPEN, Place.CLOSE]
    assert placed("We cut the cake.", Place.MIDDLE, Place.CLOSE) == "In the end, we cut the cake."
    assert placed("We ended with cake.", Place.CLOSE, Place.CLOSE) == "We ended with cake."


@pytest.mark.parametrize(
    "sentence", ["Santa sits down.", "BMX riders race.", "I wave.", "Bob waves.", "Mark's dog runs."]
)
def test_a_name_keeps_its_capital(sentence):
    assert led_by("Then", sentence) == f"Then {sentence}"


def test_a_sentence_that_sets_the_scene_opens_the_story_by_itself():
    facts = ["In a kitchen, a cook chops an onion.", "Soup boils.", "People eat."]
    assert flowing(facts, moments((0, 0), (5, 1), (9, 2)))[0] == facts[0]


def test_facts_become_a_story():
    facts = [
        "A cook stands in a kitchen.",
        "A cook chops an onion.",
        "Onions fry in a pan.",
        "A cook holds a plate.",
        "People sit at a table.",
        "People raise their glasses.",
    ]
    assert flowing(facts, moments((0, 0), (5, 0), (9, 1), (60, 2), (200, 3), (210, 3))) == [
        "At first, a cook stands in a kitchen.",
        "The cook chops an onion.",
        "Then onions fry in a pan.",
        "A cook holds a plate.",
        "Later, people sit at a table.",
        "In the end, they raise their glasses.",
    ]


@pytest.mark.parametrize(
    ("between", "expected"),
    [("Oil heats in a pan.", "the cook tastes it."), ("A child waves.", "a cook tastes it.")],
)
def test_someone_is_still_known_after_a_sentence_about_things(between, expected):
    facts = ["In a kitchen, a cook chops an onion.", between, "A cook tastes it."]
    assert flowing(facts, moments((0, 0), (5, 1), (9, 0)))[2] == f"In the end, {expected}"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Someone talks in a kitchen.", "In a kitchen, onions fry.", "Onions fry."),
        ("Someone talks in a kitchen.", "In a garden, people eat.", None),
        ("Cars wait in a parking lot.", "In a park, children play.", None),
        ("A cat sits in a small, open box.", "In a small, dark room, a child sleeps.", None),
    ],
)
def test_a_place_is_brought_in_once(first, second, expected):
    story = flowing([first, second, "It rains."], moments((0, 0), (5, 1), (9, 2)))
    assert story[1] == (expected or second)


def test_people_who_are_told_apart_by_where_they_are_do_not_become_they():
    story = flowing(["People dance.", "People near the stage clap."], moments((0, 0), (5, 0)))
    assert story[1] == "Then people near the stage clap."


@pytest.mark.parametrize(("second", "place"), [("A cook chops an onion.", 1), ("A cook in red waves.", 0)])
def test_someone_who_may_be_another_is_not_referred_back_to(second, place):
    story = flowing(
        ["A cook stands in a kitchen.", second, "Soup boils."], moments((0, 0), (5, place), (9, 2))
    )
    assert story[1].endswith(second[1:])
    assert "he cook" not in story[1]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["A dog runs.", "Someone waves.", "People eat."]), st.integers(0, 1)),
        min_size=1,
    )
)
def test_flow_keeps_every_fact_and_whole_sentences(shots):
    facts = [fact for fact, _ in shots]
    story = flowing(facts, moments(*((20 * n * n, place) for n, (_, place) in enumerate(shots))))
    for fact, text in zip(facts, story, strict=True):
        assert lemmas(fact) - {"someone", "people"} <= lemmas(text)
        assert text[0].isupper()
