import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from storyreel_models.backbone import PictureEmbedder, SentenceEmbedder
from storyreel_models.bundle import Bundle
from storyreel_models.checking import NEIGHBOURS, Checker, Claims, Sight
from storyreel_models.events import EventClassifier
from storyreel_models.media.photos import read_photo
from storyreel_models.nets import interest
from storyreel_models.nets.checkpoint import NETWORKS, load_network
from storyreel_models.retrieval.index import VectorIndex
from storyreel_models.story import MediaFile
from storyreel_models.voting import Ballot
from storyreel_train.cache import Cache
from storyreel_train.datasets.splits import Split
from storyreel_train.features import Features
from storyreel_train.truth.checker import fit_checker
from storyreel_train.truth.events import Occasion, fit_event_scorer
from storyreel_train.truth.interest import fit_interest
from storyreel_train.truth.labels import LabelledPicture


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load()


@pytest.fixture(scope="module")
def ballot(bundle):
    return Ballot(bundle)


@pytest.fixture(scope="module")
def seen(photos):
    pixels = [read_photo(MediaFile(path, name)).picture.pixels for name, path in photos.items()]
    return dict(zip(photos, PictureEmbedder()(pixels), strict=True))


@pytest.fixture(scope="module")
def embed():
    return SentenceEmbedder()


def sight(bundle, picture):
    return Sight(
        picture[None],
        picture[None],
        VectorIndex.build(bundle.scene_vectors).search(picture[None], NEIGHBOURS)[1][0],
    )


@pytest.mark.parametrize(
    ("photo", "true", "false"),
    [
        ("cat", "A cat is looking at something.", "A cat drinks milk from a saucer."),
        ("coffee", "A cup of coffee is on a table.", "A waiter pours coffee for two guests."),
        ("motorcycle", "A motorcycle is parked indoors.", "A rider races a motorcycle along a beach."),
    ],
)
def test_a_guessed_detail_fails_the_check(bundle, seen, embed, photo, true, false):
    verdicts = Checker.load(bundle).check(
        sight(bundle, seen[photo]), Claims([true, false], embed([true, false]))
    )
    assert verdicts.true[0] > 0.5 > verdicts.true[1]


@pytest.mark.parametrize(
    ("telling", "filler"),
    [
        ("A toddler tears the paper off a parcel.", "A toddler is wearing something green."),
        ("Two hikers pitch a tent by a stream.", "Two people are next to each other."),
        ("A baker ices a row of buns.", "Some object is shown from above."),
    ],
)
def test_what_happens_is_of_more_interest_than_filler(bundle, embed, telling, filler):
    net = load_network(bundle.folder, interest.NAME, interest.InterestConfig, interest.Interest)
    high, low = net(torch.from_numpy(embed([telling, filler])))
    assert high > 0.5 > 0.3 > low


def test_interest_is_learned_from_planted_ratings():
    sentences = torch.rand(400, 8, generator=torch.Generator().manual_seed(0))
    net = fit_interest(sentences[:300], sentences[:300, 2])
    assert torch.allclose(net(sentences[300:]), sentences[300:, 2], atol=0.02)


def test_a_bundle_without_the_interest_network_uses_the_one_that_ships(bundle, seen, embed, tmp_path):
    shutil.copytree(
        bundle.folder / NETWORKS, tmp_path / NETWORKS, ignore=shutil.ignore_patterns("interest.*")
    )
    asked = sight(bundle, seen["cat"]), Claims(["A cat yawns."], embed(["A cat yawns."]))
    assert Checker.load(replace(bundle, folder=tmp_path)).merits(*asked) == Checker.load(bundle).merits(
        *asked
    )


def test_pictures_of_no_event_are_other(bundle, ballot, seen):
    event = EventClassifier(bundle, ballot).classify(
        ballot.votes(np.stack([seen["cat"], seen["astronaut"], seen["coffee"]]))
    )
    assert (event.event_type, event.activity) == ("other", None)
    assert event.score > 0.5


@pytest.mark.parametrize(
    ("moment", "event_type", "activity"),
    [
        ("a birthday cake with lit candles on a table", "birthday", None),
        ("a bride and groom at the altar", "wedding", None),
        ("A tennis player swings a racket on a court.", "sports", "tennis"),
    ],
)
def test_one_telling_moment_outweighs_many_neutral_ones(
    bundle, ballot, seen, embed, moment, event_type, activity
):
    # A sentence stands in for an unmistakable picture: no photo of these events ships with scikit-image.
    pictures = np.concatenate([embed([moment]), *[[seen["cat"], seen["astronaut"]]] * 5])
    event = EventClassifier(bundle, ballot).classify(ballot.votes(pictures))
    assert (event.event_type, event.activity) == (event_type, activity)


def test_the_event_scorer_learns_to_tell_events_from_none(bundle, ballot):
    rows = np.random.default_rng(0).choice(len(bundle.corpus.scenes), 60)
    occasions = [
        Occasion(bundle.corpus.scenes[row].event_type, bundle.scene_vectors[[row, row]]) for row in rows
    ]
    scorer = fit_event_scorer(ballot, occasions, seed=0)
    chances = [
        scorer(torch.from_numpy(ballot.summaries(ballot.event_shares(ballot.votes(each.pictures))))).sigmoid()
        for each in occasions
    ]
    named = [
        (ballot.event_types[int(chance.argmax())], float(chance.max()) > 0.5) == (each.event_type, True)
        for each, chance in zip(occasions, chances, strict=True)
        if each.event_type != "other"
    ]
    assert np.mean(named) > 0.9


def test_the_checker_learns_planted_judgements(bundle, seen, embed, tmp_path):
    grades = {"A cat sits still.": 0, "A bus is on the road.": 2}
    labels = [
        LabelledPicture(file="x", split=split, judged=grades) for split in (Split.TRAIN, Split.VALIDATION)
    ]
    pictures = np.stack([seen["cat"]] * 2)
    net, _ = fit_checker(
        bundle, labels, pictures, [pictures] * 2, Features(Cache(tmp_path)), 0, tmp_path / "state"
    )
    claims = Claims(list(grades), embed(list(grades)))
    verdicts = Checker(bundle, net.requires_grad_(False)).check(sight(bundle, seen["cat"]), claims)
    assert verdicts.true[0] < 0.2 < 0.8 < verdicts.specific[1]
