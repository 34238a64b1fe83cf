"""COCO's 80 kinds of object, and how many of each a sentence names: for stories that have no photos."""

import re
from collections.abc import Sequence

import numpy as np

from storyreel_models.retrieval.similar_stories import Counts

_OTHER_NAMES = {
    "person": "someone, man, woman, child, kid, boy, girl, baby, toddler, adult, guy, lady, teenager, bride, "
    "groom, guest, graduate, student, player, runner, rider, hiker, camper, dancer, singer, musician, "
    "performer, athlete, worker, visitor, spectator, soldier, friend, skier, surfer, swimmer, cyclist",
    "bicycle": "bike",
    "car": "taxi, jeep",
    "motorcycle": "motorbike, dirt bike",
    "airplane": "plane, jet, aircraft",
    "train": "tram, locomotive",
    "truck": "van, pickup",
    "boat": "ship, canoe, kayak, sailboat, ferry, yacht, raft",
    "bird": "duck, goose, gull, seagull, pigeon, parrot, swan, penguin, flamingo",
    "cat": "kitten",
    "dog": "puppy",
    "horse": "pony",
    "sheep": "lamb",
    "cow": "bull",
    "backpack": "rucksack",
    "handbag": "purse",
    "tie": "necktie",
    "suitcase": "luggage",
    "sports ball": "ball, football, basketball, volleyball",
    "baseball bat": "bat",
    "tennis racket": "racket",
    "cup": "mug",
    "sandwich": "burger, hamburger",
    "donut": "doughnut",
    "cake": "cupcake",
    "couch": "sofa",
    "potted plant": "houseplant",
    "dining table": "table",
    "tv": "television, monitor",
    "laptop": "computer",
    "cell phone": "phone, smartphone",
    "oven": "stove",
    "refrigerator": "fridge",
    "hair drier": "hair dryer",
}
_ONE_NAME = (
    "bus, traffic light, fire hydrant, stop sign, parking meter, bench, elephant, bear, zebra, giraffe, "
    "umbrella, frisbee, skis, snowboard, kite, baseball glove, skateboard, surfboard, bottle, wine glass, "
    "fork, knife, spoon, bowl, banana, apple, orange, broccoli, carrot, hot dog, pizza, chair, bed, toilet, "
    "mouse, remote, keyboard, microwave, toaster, sink, book, clock, vase, scissors, teddy bear, toothbrush"
)
KINDS = (*_OTHER_NAMES, *_ONE_NAME.split(", "))

_SEVERAL = 3
"""How many a plural without a number is taken for."""
_NUMBERS = {"two": 2, "pair": 2, "three": 3, "four": 4, "five": 5, "six": 6, "group": 5}
_MORE_OFTEN_NO_OBJECT = ("orange", "remote", "tie", "ties")
_PLURALS = {"man": "men", "woman": "women", "child": "children", "person": "people", "knife": "knives"}


def _plural(name: str) -> str:
    return _PLURALS.get(name) or re.sub(r"(?<=[^aeo])y$", "ie", re.sub(r"(s|ch|sh)$", r"\1e", name)) + "s"


def _mentions() -> dict[str, tuple[int, int]]:
    """For each name, its kind and how many it means."""
    found = {"couple": (0, 2), "family": (0, 4), "crowd": (0, 10), "audience": (0, 10)}
    for column, kind in enumerate(KINDS):
        for name in _OTHER_NAMES.get(kind, kind).split(", "):
            found |= {name: (column, 1), _plural(name): (column, _SEVERAL)}
        found |= {kind: (column, 1), _plural(kind): (column, _SEVERAL)}
    return {name: meant for name, meant in found.items() if name not in _MORE_OFTEN_NO_OBJECT}


_MENTIONS = _mentions()
_NAMES = "|".join(sorted(_MENTIONS, key=len, reverse=True))
_MENTION = re.compile(rf"\b(?:({'|'.join(_NUMBERS)}) (?:\w+ ){{0,2}}?)?({_NAMES})\b")


def objects_named(sentences: Sequence[str]) -> Counts:
    """A row a sentence, and a column for each of `KINDS`."""
    counts = np.zeros((len(sentences), len(KINDS)), dtype=np.float32)
    for row, sentence in enumerate(sentences):
        for number, name in _MENTION.findall(sentence.lower()):
            column, meant = _MENTIONS[name]
            counts[row, column] += _NUMBERS[number] if number and meant > 1 else meant
    return counts
