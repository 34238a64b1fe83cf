from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel_models.storyboard import Panel, covering
from storyreel_models.stretches import cut, standouts
from storyreel_models.timeline import Timeline
from storyreel_models.writers.moment import Moment

PLACES = np.eye(4, dtype=np.float32)


def panels(places):
    return [Panel(10 * n, 10 * n + 10, b"", Moment(PLACES[[place]], None)) for n, place in enumerate(places)]


def test_an_untold_clip_goes_to_the_neighbour_that_it_is_like():
    told = covering(panels([0, 1, 2, 2]), [0, 1, 3])
    assert [(panel.start_s, panel.end_s) for panel in told] == [(0, 10), (10, 20), (20, 40)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1))
def test_the_told_panels_cover_the_video_and_keep_their_own_time(shots):
    planned = panels([place for place, _ in shots])
    numbers = [n for n, (_, is_told) in enumerate(shots) if is_told] or [0]
    told = covering(planned, numbers)
    assert (told[0].start_s, told[-1].end_s) == (0, 10 * len(shots))
    assert all(before.end_s == after.start_s for before, after in pairwise(told))
    assert all(panel.start_s <= 10 * n < panel.end_s for n, panel in zip(numbers, told, strict=True))


@pytest.mark.parametrize(
    ("odd", "expected"),
    [([1], []), ([1, 1, 1], [range(20, 23)]), ([1, 2, 1], [range(20, 23)])],
    ids=["a glimpse", "a moment", "a moment of several shots"],
)
def test_only_what_lasts_stands_out(odd, expected):
    places = [0] * 20 + odd + [0] * 20
    timeline = Timeline(2.5 * np.arange(len(places)), PLACES[places], 2.5 * len(places))
    assert standouts(timeline, 9) == expected


@pytest.mark.parametrize("exactly", [False, True])
def test_a_flash_does_not_take_the_place_of_a_scene(exactly):
    first, flash, second = PLACES[0], PLACES[1], 0.75 * PLACES[0] + 0.66 * PLACES[2]
    vectors = np.stack([*[first] * 5, flash, *[first] * 5, *[second] * 10, *[PLACES[3]] * 20])
    stretches = cut(Timeline(2.5 * np.arange(41), vectors, 102.5), 3, [], exactly=exactly)
    assert stretches == [range(11), range(11, 21), range(21, 41)]
