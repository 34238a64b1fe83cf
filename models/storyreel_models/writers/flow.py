"""Joins a video's facts into a story: an opening, an ending, links in time, and people met before."""

import re
from collections.abc import Sequence
from itertools import cycle

from storyreel_models.words import words
from storyreel_models.writers.moment import Moment
from storyreel_models.writers.voice import led_by

_SAME_PLACE = 0.8
"""Frames whose cosine is above this show the same scene, and so the same people."""
_LATER_S = 30.0
_FRAMED_FROM = 3
"""Fewer sentences need no opening or ending."""
_OPENING = "At first,"
_ENDING, _ENDING_IN_A_PLACE = "In the end,", "Finally,"
_SOON = ("Then", "Next,", "Moments later,", "After that,")
_LATER = ("Later,", "After a while,", "Later on,", "Some time later,")
_WHO = (
    r"(?:an? (?P<one>person|child|baby|toddler|cook|chef|player|athlete|gymnast"
    r"|dancer|singer|musician|rider|skateboarder|dog|cat)"
    r"|(?P<many>people|children|players|guests|dancers))"
)
_DESCRIBING = (
    r"in|with|on|at|and|of|by|from|near|behind|beside|under|around|outside|inside|who|\w{2,}ing|\w+ed"
)
_SUBJECT = re.compile(
    # With a description, as in "a person in red", it may be another one.
    _WHO + rf" (?!(?:{_DESCRIBING})\b)(?P<rest>(?(many)|(?:\w+s|is) ).*)",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(r"(?:[^,]{1,30}, )?" + _WHO + r" (?(one)(?:\w+s|is|in|with)\b)", re.IGNORECASE)
_PLACED = re.compile(r"(?P<place>(?:In|On|At) an? [\w ]+), (?P<rest>\w[^,]*)")
_PLACED_ALREADY = re.compile(r"[^,]{1,30},")


def flowing(facts: Sequence[str], moments: Sequence[Moment]) -> list[str]:
    """Adds no claim but the order in time, which the video itself gives."""
    facts = [_placed_once(fact, facts[:n]) for n, fact in enumerate(facts)]
    soon, later = cycle(_SOON), cycle(_LATER)
    is_brief = len(facts) < _FRAMED_FROM
    texts = [facts[0] if is_brief or _PLACED_ALREADY.match(facts[0]) else led_by(_OPENING, facts[0])]
    linked = not is_brief
    for n in range(1, len(facts)):
        text = _referring_back(facts[: n + 1], moments)
        sounds_alike = words(text)[:2] == words(texts[-1])[:2]
        if n == len(facts) - 1 and not is_brief:
            ending = _ENDING_IN_A_PLACE if _PLACED_ALREADY.match(text) else _ENDING
            text = text if moments[n].is_fleeting else led_by(ending, text)
        elif linked := sounds_alike or not (linked or _PLACED_ALREADY.match(text)):
            gap_s = moments[n].time_s - moments[n - 1].time_s
            text = led_by(next(later if gap_s >= _LATER_S else soon), text)
        texts.append(text)
    return texts


def _placed_once(fact: str, before: Sequence[str]) -> str:
    """`In a kitchen, onions fry` becomes `Onions fry`, if the story has been in a kitchen."""
    placed = _PLACED.fullmatch(fact)
    if not placed or not re.search(rf"\b{placed['place']}[.,]", " ".join(before), re.IGNORECASE):
        return fact
    return placed["rest"][0].upper() + placed["rest"][1:]


def _referring_back(facts: Sequence[str], moments: Sequence[Moment]) -> str:
    """The last fact. `A cook stirs` becomes `The cook stirs`, if the one last met there was a cook."""
    *before, fact = facts
    met = [(n, found) for n, text in enumerate(before) if (found := _INTRODUCED.match(text))]
    if not met or not (subject := _SUBJECT.fullmatch(fact)):
        return fact
    (n, earlier), noun = met[-1], _noun(subject)
    if noun != _noun(earlier) or moments[n].vector @ moments[len(before)].vector < _SAME_PLACE:
        return fact
    follows = n == len(before) - 1
    return f"They {subject['rest']}" if noun == "people" and follows else f"The {noun} {subject['rest']}"


def _noun(who: re.Match[str]) -> str:
    return (who["one"] or who["many"]).lower()
