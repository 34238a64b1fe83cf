"""The voice of a photo story: first person, past tense, a beginning and an end, and no facts of its own."""

from storyreel_models.retrieval.corpus import Place
from storyreel_models.words import is_name, lemmas, stutters, words

_PEOPLE = lemmas("we our us one someone person people")
_CHILDREN = lemmas("child kid little baby toddler")
_VOICE = lemmas(
    "watch see look listen spot come across have get go out all together some "
    "day begin start first off end finish last close wrap thing"
)
_MIN_SHARE_KEPT = 0.5
_IN_PLACE, _OUT_OF_PLACE = 0.08, -3.0
_LEAD_INS = {Place.OPEN: "To begin with,", Place.CLOSE: "In the end,"}


def places(count: int) -> list[Place]:
    """A story of one photo has no beginning or end."""
    return [Place.OPEN, *[Place.MIDDLE] * (count - 2), Place.CLOSE] if count > 1 else [Place.MIDDLE]


def is_first_person(told: str) -> bool:
    return not {"we", "our", "us"}.isdisjoint(words(told))


def is_onlooking(told: str) -> bool:
    """`We saw two people smiling` is an odd thing to say of one's own album."""
    said = lemmas(told)
    return bool(said & {"see", "watch"} and said & {"someone", "person", "people", "adult"})


def is_faithful(told: str, seen: str) -> bool:
    """Whether `told` says half or more of what `seen` does, and adds only voice."""
    facts, said = (_facts(text) for text in (seen, told))
    return not stutters(told) and said <= facts | _VOICE and len(facts & said) >= _MIN_SHARE_KEPT * len(facts)


def _facts(text: str) -> frozenset[str]:
    named = lemmas(text) - _PEOPLE
    return named - _CHILDREN | {"child"} if named & _CHILDREN else named


def fit_to_place(written_for: Place, wanted_at: Place) -> float:
    """The merit that a sentence gains there. An opening or an ending is as good as barred from elsewhere."""
    if written_for is Place.MIDDLE:
        return 0.0
    return _IN_PLACE if written_for is wanted_at else _OUT_OF_PLACE


def placed(told: str, written_for: Place, wanted_at: Place) -> str:
    """A sentence for the middle of a story can open or close one with a few words before it."""
    return led_by(_LEAD_INS[wanted_at], told) if written_for is Place.MIDDLE is not wanted_at else told


def led_by(lead_in: str, sentence: str) -> str:
    first, _, _ = sentence.partition(" ")
    keeps_capital = first == "I" or first[1:] != first[1:].lower() or is_name(first)
    return f"{lead_in} {sentence if keeps_capital else sentence[0].lower() + sentence[1:]}"
