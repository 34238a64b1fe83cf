import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from storyreel_train.cache import Cache
from storyreel_train.cli import app
from storyreel_train.photos.detector import Detector
from storyreel_train.photos.judge import difference
from storyreel_train.photos.objects import KINDS
from storyreel_train.photos.served_lessons import TruthFilter

ALBUMS = {
    "train": ["cat", "coffee", "missing", "broken"],
    "val": ["cat", "coffee"],
    "test": ["cat", "coffee"],
}


@pytest.fixture
def vist(photos, tmp_path):
    """The published layout. Each album shows one photo five times, under five ids."""
    (tmp_path / "images" / "part").mkdir(parents=True)
    for split, subjects in ALBUMS.items():
        annotations = []
        for subject in subjects:
            for order, told in enumerate(["we saw", "[male] liked", "there was", "i found", "we left"]):
                name = f"{split}-{subject}-{order}"
                path = tmp_path / "images" / "part" / f"{name}.jpg"
                if subject in photos or order:
                    with Image.open(photos.get(subject, photos["cat"])) as image:
                        image.resize((256, 64)).save(path)
                elif subject == "broken":
                    path.write_bytes(photos["cat"].read_bytes()[:900])
                ids = {"story_id": split + subject, "album_id": split + subject, "photo_flickr_id": name}
                annotations.append(
                    [ids | {"worker_arranged_photo_order": order, "text": f"{told} the {subject} ."}]
                )
        (tmp_path / f"{split}.story-in-sequence.json").write_text(json.dumps({"annotations": annotations}))
    return tmp_path


def evaluate_vist(folder, *options):
    arguments = ["evaluate-vist", folder, folder / "images", "--work", folder / "work", *options]
    return CliRunner().invoke(app, [*map(str, arguments)], env={"XDG_CACHE_HOME": str(folder / "cache")})


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_one_command_takes_published_vist_to_the_papers_tables(vist):
    rows = ["--row", "XE-ss", "--row", "XE-TG-top3-attn"]

    result = evaluate_vist(vist, "--small", "--resnet", "timm/resnet50.a1_in1k", *rows)

    assert result.exit_code == 0, result.output
    assert "missing photos are left out (1): train-missing-0\n" in result.stderr
    assert "broken photos are left out (1): train-broken-0\n" in result.stderr
    assert "(real photos, 2 test albums)" in result.stdout
    lines = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()]
    cells = {name: rest for name, *rest in lines}
    assert float(cells["categorical, 500"][0]) == float(cells["numerical, 500"][0]) == 100
    assert float(cells["no filter"][0]) > float(cells["no filter"][3])
    assert "numerical, 500, bilinear" in cells
    assert cells["XE-TG-top3-attn"][5] == "XE-ss"
    assert (vist / "work" / "XE-ss.png").exists()


def test_a_row_that_the_paper_lacks_is_refused_before_any_work(tmp_path):
    result = evaluate_vist(tmp_path, "--row", "XE-XL")
    assert result.exit_code == 1
    assert "Choose from: GLACNet" in result.stderr


def test_a_missing_story_file_is_named(tmp_path):
    assert "train.story-in-sequence.json cannot be read" in evaluate_vist(tmp_path).stderr


def test_detr_counts_the_objects_in_a_photo(photos, tmp_path):
    (counts,) = Detector(Cache(tmp_path)).objects([photos["coffee"]])
    assert counts[KINDS.index("cup")] == counts[KINDS.index("spoon")] == 1
    assert counts[KINDS.index("person")] == 0


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("we saw the dogs on the beach.", True),
        ("we saw my sister on the beach.", False),
        ("[male] saw the dog on the beach.", False),
        ("we had a great time on the day.", False),
        ("the beach.", False),
    ],
)
def test_only_sentences_that_say_what_the_photo_shows_are_learned(sentence, passes):
    plain = " ".join(["we saw had a on the .", *(f"word{number}" for number in range(53))])
    truth = TruthFilter([plain, plain, "dog dogs beach great time day"])
    assert truth.passes(sentence, ["A dog runs along a beach."]) is passes


def test_a_difference_whose_interval_holds_zero_is_a_tie():
    scores, wobble = np.arange(20.0), np.resize([1.0, -0.9], 20)
    verdicts = [
        difference(scores + change, scores).split()[-1] for change in (wobble, wobble + 2, wobble - 2)
    ]
    assert verdicts == ["tie", "better", "worse"]
