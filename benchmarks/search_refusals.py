"""How often a search for what is not there finds something: python -m benchmarks.search_refusals DATA"""

import random
import string
import tempfile
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.filling import MadeUpVideo, fill
from storyreel.search.searcher import Searcher
from storyreel.store.database import open_database
from storyreel.store.records import Filters
from storyreel_models.words import lemmas
from storyreel_train.cache import Cache
from storyreel_train.datasets.captions import read_flickr8k
from storyreel_train.features import Features

SIZES = (30, 300, 3000)
QUERIES = 60
AGREEING_CAPTIONS = 4
# Model-written, and other things than those that the bar was set on.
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
    vectors = Features(Cache()).photos([path for path, _ in photos])
    gibberish = [" ".join(_letters(chance) for _ in range(chance.randint(1, 3))) for _ in range(QUERIES)]
    for size in SIZES:
        mentions = [Counter(word for text in texts for word in lemmas(text)) for _, texts in photos[:size]]
        named = frozenset().union(*mentions)
        shown = sorted({word for each in mentions for word in each if each[word] >= AGREEING_CAPTIONS})
        queries = {
            "a photo's caption": [texts[0] for _, texts in photos[:size][:QUERIES]],
            "a word that its captions agree on": chance.sample(shown, min(QUERIES, len(shown))),
            "a thing that no caption names": [
                thing for thing in RARE_THINGS.split(", ") if lemmas(thing) - named
            ],
            "gibberish": gibberish,
        }
        with tempfile.TemporaryDirectory() as scratch, open_database(f"sqlite:///{scratch}/db") as engine:
            fill(engine, (MadeUpVideo("", [""], vector[None]) for vector in vectors[:size]))
            searcher = Searcher(engine)
            for kind, texts in queries.items():
                share = np.mean([bool(searcher.find(text, Filters(), 20)) for text in texts])
                print(
                    f"{size} photos, {kind}: {share:.0%} of {len(texts)} queries find something", flush=True
                )


def _letters(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9)))


if __name__ == "__main__":
    typer.run(main)
