"""`fit` and `evaluate`, from files to a bundle and tables, and what they say of bad files."""

import gzip
import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from storyreel_models.bundle import Bundle, shipped_folder
from storyreel_models.errors import BadDataError
from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector
from storyreel_models.timeline import Timeline
from storyreel_train.cache import Cache
from storyreel_train.cli import app
from storyreel_train.datasets.splits import Split
from storyreel_train.datasets.timed import TimedSentence, TimedStory
from storyreel_train.features import Features
from storyreel_train.video.footage import Footage, Kind, Origin
from storyreel_train.video.joining import join
from storyreel_train.video.sources import read_sources
from storyreel_train.video.words import UNKNOWN, Vocabulary

SCENES = [
    "An astronaut smiles.",
    "A cup of <b>coffee</b>.",
    "A cat looks.",
    "A rocket stands.",
    "A motorcycle.",
]
SPLITS = {
    "a": "train",
    "b": "train",
    "c": "val",
    "d": "test",
    "e": "test",
    "lost": "train",
    "broken": "train",
}


@pytest.fixture(scope="module")
def home(tmp_path_factory, video):
    """A folder in the Video Story layout, a bundle of five scenes, and a cache of their own."""
    folder = tmp_path_factory.mktemp("training")
    (folder / "data/stories").mkdir(parents=True)
    for number, name in enumerate(SPLITS):
        lines = [f"0:{4 * n:02} 0:{4 * n + 4:02} {text}" for n, text in enumerate(SCENES) if n != number]
        (folder / f"data/stories/{name}.txt").write_text("\n".join([f"{name}.mp4", *lines]))
        if name != "lost":
            (folder / f"data/{name}.mp4").write_bytes(b"no video" if name == "broken" else video.read_bytes())
    (folder / "data/videos.csv").write_text(
        "video,split\n" + "".join(f"{n},{s}\n" for n, s in SPLITS.items())
    )
    (folder / "scenes.txt").write_text("\n".join(SCENES))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("storyreel_train.cache.user_cache_path", lambda name: folder / "cache")
        patch.chdir(folder)
        assert run("index scenes.txt --only --out base").exit_code == 0
        yield folder


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_fit_writes_a_bundle_that_loads_and_names_what_it_left_out(home, video):
    result = run("fit data --out bundle --base base --epochs 2")

    assert result.exit_code == 0
    assert "1 of 7 videos or photos are missing from data: lost." in result.stderr
    assert "broken.mp4 is left out" in result.stderr
    assert (home / "runs/video/backbone-seed0-curves.png").exists()
    bundle = Bundle.load(home / "bundle")
    selector = ClipSelector.load(bundle.folder, Matcher.load(bundle.folder))
    (timeline,) = Features(Cache()).videos([video])
    clips = selector.matcher.clips(
        [timeline.vectors[list(clip.frames)] for clip in selector.select(timeline)]
    )
    nearest = (clips @ selector.matcher.sentences(bundle.scene_vectors).T).argmax(axis=1)
    assert [bundle.corpus.scenes[row].seen for row in nearest] == SCENES
    encoders = [folder / "networks/encoders.safetensors" for folder in (bundle.folder, shipped_folder())]
    assert encoders[0].read_bytes() != encoders[1].read_bytes()

    assert run("fit data --out again --base base --epochs 2 --work elsewhere").exit_code == 0
    assert Bundle.load(home / "again").fingerprint() == bundle.fingerprint()


def test_fit_refuses_to_replace_a_users_files(home):
    result = run("fit data --out data --base base")

    assert (result.exit_code, "would be lost" in result.stderr) == (1, True)


def test_evaluate_gives_the_papers_rows_and_a_report(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    recipes = "--recipe backbone --recipe paper --resnet timm/resnet18.a1_in1k"

    result = run(f"evaluate data --base base {recipes} --pool training --seeds 1 --epochs 1")

    assert "METEOR needs Java" in result.stderr
    rows = {line.split(" | ")[0].removeprefix("| ") for line in result.stdout.splitlines()}
    assert rows >= {"Random", "EMB", "BRNN", "ResBRNN", "ResBRNN-kNN", "Uniform", "EMB (paper's recipe)"}
    assert rows >= {"Narrator IoU", "Narrator w/o x", "Narrator w/o fl", "Narrator"}
    # The two test videos look the same, so a sentence that both have ties with a wrong one.
    assert "| Frozen backbone | 25.0 [25.0, 25.0] | 100.0 [100.0, 100.0] |" in result.stdout
    report = (home / "runs/video/report.html").read_text()
    assert "&lt;b&gt;coffee" in report
    assert "<b>coffee" not in report
    assert report.count("data:image/jpeg") == 2 * 2 * len(SCENES)


def test_a_bad_line_is_named(home, tmp_path):
    shutil.copytree(home / "data/stories", tmp_path / "stories")
    (tmp_path / "stories/z.txt").write_text("z\n0:00 0:04 Fine.\nsoon A cat.")

    with pytest.raises(BadDataError, match=r"z\.txt, line 3"):
        read_sources(tmp_path)


def test_reserved_videos_are_the_whole_test_split(tmp_path):
    entry = {"duration": 9, "timestamps": [[0, 9]], "sentences": ["A cat."]}
    (tmp_path / "train.json").write_text(json.dumps({f"v{n}": entry for n in range(40)}))
    (tmp_path / "split.json").write_text('{"reserved": ["v3", "v4"]}')

    assert {each.text.name for each in read_sources(tmp_path) if each.split is Split.TEST} == {"v3", "v4"}


def test_joined_videos_share_no_shot_and_tell_each_once_where_it_shows():
    def still(number, stories):
        timeline = Timeline(np.zeros(1), np.full((1, 1), number, dtype=np.float32), 1)
        return Footage(str(number), Kind.CAPTIONED, timeline, stories, (Origin(None, 0),))

    shots = [still(n, (TimedStory((TimedSentence(0, 1, str(n)),)),)) for n in range(30)]

    videos = join(shots, [still(-1, ())], most=9)

    assert sorted(int(told.text) for video in videos for told in video.stories[0].sentences) == [*range(30)]
    for video in videos:
        (story,) = video.stories
        for told, frames in zip(story.sentences, video.frames(video.clips(story)), strict=True):
            assert set(frames[:, 0]) == {int(told.text)}
        assert -1 in video.timeline.vectors


@pytest.mark.parametrize("name", ["words.txt", "words.bin", "words.bin.gz"])
def test_word_vectors_are_read_from_each_word2vec_format(tmp_path, name):
    words = {"cat": [1, 2.5], "zebra": [3, 4], "a": [-5, 6]}
    entries = [
        f"{word} ".encode() + (np.array(values, "<f4").tobytes() if ".bin" in name else b"%g %g" % (*values,))
        for word, values in words.items()
    ]
    content = b"\n".join([b"3 2", *entries])
    (tmp_path / name).write_bytes(gzip.compress(content) if ".gz" in name else content)

    vocabulary = Vocabulary.from_word2vec(tmp_path / name, ["A cat sits."])

    (numbers,) = vocabulary(["A cat sits."])
    assert vocabulary.vectors[numbers[:2]].tolist() == [[-5, 6], [1, 2.5]]
    assert numbers[2:4].tolist() == [UNKNOWN, 0]
    (tmp_path / name).write_bytes(content[:9])
    with pytest.raises(BadDataError, match="word2vec"):
        Vocabulary.from_word2vec(tmp_path / name, ["A cat sits."])
