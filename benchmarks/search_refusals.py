"""Whether search finds what is there, and nothing else: python -m benchmarks.search_refusals DATA"""

import random
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.filling import MadeUpVideo, fill
from storyreel.search.searcher import Searcher
from storyreel.store.database import open_database
from storyreel.store.records import Filters
from storyreel_models.vectors import Vectors
from storyreel_models.words import lemmas
from storyreel_train.cache import Cache
from storyreel_train.datasets.captions import read_flickr8k
from storyreel_train.features import Features

PHOTOS = 2000
"""The first after shuffling. The constants were set on the others."""
LIBRARIES_OF_SIZE = {30: 6, 300: 3, 2000: 1}
SAMPLED = 30
AGREEING_CAPTIONS = 4
# Both lists are model-written. None of the rare things helped to set the constants.
EVERYDAY_WORDS = (
    "dog, cat, horse, cow, duck, bird, baby, cake, balloon, beach, lake, river, pool, snow, mountain, "
    "forest, sunset, fountain, bridge, playground, swing, slide, trampoline, tent, boat, kayak, car, bus, "
    "train, bike, motorcycle, skateboard, sled, kite, frisbee, football, soccer, basketball, baseball, "
    "tennis, hockey, guitar, violin, umbrella, flower, bubble, sprinkler, puddle, parade, wedding, "
    "costume, restaurant, kitchen, couch, book, swimming, dancing, skiing, climbing, fishing, surfing, "
    "sleeping, eating, painting"
)
RARE_THINGS = (
    "otter, armadillo, hamster, seahorse, gorilla, crocodile, toucan, llama, squid, tarantula, xylophone, "
    "saxophone, telescope, lawnmower, chandelier, grandfather clock, washing machine, printer, pineapple, "
    "spaghetti, pancakes, croissant, mosque, oil rig, space shuttle, ambulance, bulldozer, zeppelin, "
    "a nurse giving an injection, a potter shaping a vase, an astronaut on the moon, a judge in a courtroom, "
    "a chef slicing sushi, a farmer shearing an alpaca, a welder in a shipyard, a tailor ironing a shirt"
)


def main(
    data: Annotated[Path, typer.Argument(help="The research data: the folder that holds flickr8k/.")],
) -> None:
    """In libraries of Flickr8k's photos, whose stories have no words, so that only the pictures answer."""
    chance, folder = random.Random(1), data / "flickr8k"
    photos = [
        (path, each.captions)
        for each in read_flickr8k(folder / "Flickr8k.token.txt")
        if (path := folder / "images" / f"{each.name}.jpg").exists()
    ]
    chance.shuffle(photos)
    vectors = Features(Cache()).photos([path for path, _ in photos[:PHOTOS]])
    captions = [texts for _, texts in photos]
    for size, libraries in LIBRARIES_OF_SIZE.items():
        outcomes = defaultdict(list)
        for start in range(0, size * libraries, size):
            part = slice(start, start + size)
            for kind, outcome in _outcomes(vectors[part], captions[part], chance):
                outcomes[kind].append(outcome)
        for kind, each in outcomes.items():
            print(f"{size} photos, {kind}: {np.mean(each):.0%} of {len(each)}", flush=True)


def _outcomes(
    vectors: Vectors, captions: Sequence[Sequence[str]], chance: random.Random
) -> Iterator[tuple[str, bool]]:
    """For each query, its kind, and whether it found one of the photos that count."""
    with tempfile.TemporaryDirectory() as scratch, open_database(f"sqlite:///{scratch}/db") as engine:
        story_ids = fill(engine, (MadeUpVideo("", [""], vector[None]) for vector in vectors))
        searcher = Searcher(engine)
        for kind, text, counting in _queries(dict(zip(story_ids, captions, strict=True)), chance):
            yield kind, any(hit.story_id in counting for hit in searcher.find(text, Filters(), 20))


def _queries(
    captions: Mapping[str, Sequence[str]], chance: random.Random
) -> Iterator[tuple[str, str, set[str]]]:
    """The kind of each, its text, and the photos that count as finding it."""
    named, agreed, everything = defaultdict(set), set(), set(captions)
    for story_id, texts in captions.items():
        for word, count in Counter(word for text in texts for word in lemmas(text)).items():
            named[word].add(story_id)
            if count >= AGREEING_CAPTIONS:
                agreed.add(word)
    for story_id in list(captions)[:SAMPLED]:
        yield "a caption finds its photo", captions[story_id][0], {story_id}
    for word in chance.sample(sorted(agreed), SAMPLED):
        yield "any word that captions agree on finds such a photo", word, named[word]
    for word in EVERYDAY_WORDS.split(", "):
        (lemma,) = lemmas(word)
        if lemma in agreed:
            yield "an everyday word that captions agree on finds such a photo", word, named[lemma]
        elif lemma not in named:
            yield "an everyday word that no caption has finds something", word, everything
    for thing in RARE_THINGS.split(", "):
        if lemmas(thing) - named.keys():
            yield "a rare thing that no caption names finds something", thing, everything
    for _ in range(SAMPLED):
        gibberish = " ".join(_letters(chance) for _ in range(chance.randint(1, 3)))
        yield "gibberish finds something", gibberish, everything


def _letters(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9)))


if __name__ == "__main__":
    typer.run(main)
