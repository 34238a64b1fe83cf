"""The voice of a photo story: first person, past tense, a beginning and an end, and no facts of its own."""

import re
from collections.abc import Sequence

from storyreel_models.retrieval.corpus import Place
from storyreel_models.words import is_name, lemmas, stutters, words

_PEOPLE = lemmas("we our us one someone person people")
_CHILDREN = lemmas("child kid baby toddler")
_DENIALS = lemmas("not no without")
_FRAME = re.compile(
    r"^(?:we|it|it all|our day|the day) (?:began|started|ended|finished|closed)\b", re.IGNORECASE
)
_VOICE = lemmas("watch see look listen spot come across have get go out all together some")
_MIN_SHARE_KEPT = 0.5
_IN_PLACE, _OUT_OF_PLACE = 0.08, -3.0
REPEAT_COST = 0.7
"""Each photo gets a sentence. Of many that are alike, a true thing said again beats a false one."""
_AGAIN = (
    "Once more,",
    "Again,",
    "In another photo,",
    "Yet again,",
    "Here too,",
    "As before,",
    "In one more shot,",
    "One more time,",
)
_LEAD_INS = {Place.OPEN: "To begin with,", Place.CLOSE: "In the end,"}
_CALLED = frozenset(
    words(
        "Anna Bill Billy Bob Bobby Chuck Dad Daddy Don Frank Grace Grandma Grandpa Granny Jack Jake Jenny "
        "Jimmy Josh Ken Maria Mark Martin Matt Max Mike Mom Mum Nick Pat Rob Sally Sam Sue Ted Tony Victor "
        "Will"
    )
)
"""The dictionary knows these as plain words, but at the head of a sentence they name someone."""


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
    facts = lemmas(seen) - _PEOPLE
    said = lemmas(_FRAME.sub("", told).replace("little one", "child")) - _PEOPLE
    if facts & _CHILDREN and said & _CHILDREN:
        # A baby is a child, but a child need not be a baby.
        said = (said - {"child", "kid"}) | (facts & _CHILDREN)
    kept = facts & _DENIALS <= said and len(facts & said) >= _MIN_SHARE_KEPT * len(facts)
    return kept and said <= facts | _VOICE and not stutters(told)


def fit_to_place(written_for: Place, wanted_at: Place) -> float:
    """The merit that a sentence gains there. An opening or an ending is as good as barred from elsewhere."""
    if written_for is Place.MIDDLE:
        return 0.0
    return _IN_PLACE if written_for is wanted_at else _OUT_OF_PLACE


def placed(told: str, written_for: Place, wanted_at: Place) -> str:
    """A sentence for the middle of a story can open or close one with a few words before it."""
    return led_by(_LEAD_INS[wanted_at], told) if written_for is Place.MIDDLE is not wanted_at else told


def owning_repeats(texts: Sequence[str]) -> list[str]:
    """A sentence that is said again says so."""
    befores = [texts[:n].count(text) for n, text in enumerate(texts)]
    return [
        led_by(_AGAIN[(before - 1) % len(_AGAIN)], text) if before else text
        for text, before in zip(texts, befores, strict=True)
    ]


def led_by(lead_in: str, sentence: str) -> str:
    first, _, _ = sentence.partition(" ")
    is_someone = first == "I" or not _CALLED.isdisjoint(words(first)[:1])
    keeps_capital = is_someone or first[1:] != first[1:].lower() or is_name(first)
    return f"{lead_in} {sentence if keeps_capital else sentence[0].lower() + sentence[1:]}"
