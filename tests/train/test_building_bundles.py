import json
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pytest
from typer.testing import CliRunner

from storyreel_models.backbone import DIMENSIONS
from storyreel_models.bundle import Bundle, shipped_folder
from storyreel_models.errors import BadDataError, BundleError
from storyreel_models.retrieval.corpus import read_corpus
from storyreel_models.story import MediaFile, Options, WriterName
from storyreel_models.storyteller import Storyteller
from storyreel_train.cli import app
from storyreel_train.indexing.building import build, reindex

OURS = {
    "camping": "# A camping trip\n## By the tent\nPeople pitch a tent. | We pitched it.\nA fire burns.\n",
    "zoo": "A lion sleeps.\n",
}


class WordEmbedder:
    """Sentences that share words lie close. Remembers what it was asked for."""

    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(word.encode()) % DIMENSIONS for word in text.lower().split()]] = 0.5
        return vectors


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def scenes(folder):
    bundle = Bundle.load(folder)
    assert np.array_equal(
        bundle.scene_vectors, WordEmbedder()([scene.seen for scene in bundle.corpus.scenes])
    )
    return {scene.seen: scene.event_type for scene in bundle.corpus.scenes}


@pytest.fixture
def embed():
    return WordEmbedder()


@pytest.fixture
def base(tmp_path):
    folder = tmp_path / "base"
    for name in ("corpus", "calibration", "nets"):
        (folder / name).mkdir(parents=True)
    for name in ("calibration/tower.json", "nets/trained.json", "__init__.py"):
        (folder / name).write_text("{}")
    for event_type, text in OURS.items():
        (folder / f"corpus/{event_type}.scenes").write_text(text)
    (folder / "manifest.json").write_bytes((shipped_folder() / "manifest.json").read_bytes())
    others = shutil.ignore_patterns("two-channel*", "writer-adapters*")
    shutil.copytree(shipped_folder() / "networks", folder / "networks", ignore=others)
    reindex(folder, WordEmbedder())
    return folder


@pytest.fixture
def source(tmp_path):
    (tmp_path / "pottery.txt").write_text("A potter shapes clay.\n## A kiln | glows.\n")
    return tmp_path / "pottery.txt"


@pytest.fixture
def out(tmp_path, source, base):
    build([source], tmp_path / "out", base, WordEmbedder())
    return tmp_path / "out"


def test_a_bundle_holds_both_corpora_and_the_networks(out):
    assert scenes(out) == {
        "People pitch a tent.": "camping",
        "A fire burns.": "camping",
        "A potter shapes clay.": "pottery",
        "## A kiln | glows.": "pottery",
        "A lion sleeps.": "zoo",
    }
    assert {path.name for path in out.iterdir()} == {
        "corpus",
        "nets",
        "networks",
        "manifest.json",
        "written.json",
    }
    assert (out / "nets/trained.json").read_text() == "{}"


def test_a_bundle_can_hold_theirs_alone(out, source, base, embed):
    build([source], out, base, embed, only=True)
    assert set(scenes(out).values()) == {"pottery"}


def test_building_again_embeds_only_what_changed(out, source, base, embed):
    source.write_text("A potter shapes clay.\nA bowl dries.\n")
    build([source], out, base, embed)
    assert embed.asked == ["A bowl dries."]
    assert [
        seen for seen, event in scenes(out).items() if event == "pottery"
    ] == source.read_text().splitlines()


def test_a_sentence_is_kept_once_and_theirs_wins(out, source, base, embed):
    source.write_text("A fire burns.\na fire burns\n")
    _, repeats = build([source], out, base, embed)
    assert repeats == 2
    assert scenes(out)["A fire burns."] == "pottery"


def test_a_story_without_an_event_type_takes_that_of_the_nearest_scenes(tmp_path, base, embed):
    for event_type, thing in {"camping": "tent", "other": "door"}.items():
        (base / f"corpus/{event_type}.scenes").write_text("".join(f"The {thing} is {n}.\n" for n in range(5)))
    (tmp_path / "a.txt").write_text(
        "a.mp4\n0:0 0:1 one door opens\n0:1 0:2 one door shuts\n0:2 0:3 our tent stands"
    )
    (tmp_path / "b.txt").write_text("b.mp4\n0:0 0:1 one door creaks")
    build([tmp_path / "a.txt", tmp_path / "b.txt"], tmp_path / "out", base, embed, only=True)
    assert list(scenes(tmp_path / "out").values()) == ["camping", "camping", "camping", "other"]


def test_an_edited_corpus_is_refused_until_indexed_in_place(base, embed):
    (base / "corpus/beach.scenes").write_bytes(b"Waves   break.\r\n")
    with pytest.raises(BundleError, match="has changed since it was indexed"):
        Bundle.load(base)
    before = contents(base)
    reindex(base, embed)
    assert embed.asked == ["Waves break."]
    assert scenes(base)["Waves break."] == "beach"
    assert {name for name, _ in contents(base).items() ^ before.items()} == {"corpus/index.safetensors"}


def test_damaged_vectors_are_refused_until_indexed_in_place(base, embed):
    (base / "corpus/index.safetensors").write_bytes(b"cut off")
    with pytest.raises(BundleError, match="damaged"):
        Bundle.load(base)
    reindex(base, embed)
    assert len(scenes(base)) == 3


def test_a_text_file_put_in_the_corpus_is_not_passed_over(base, embed):
    (base / "corpus/beach.txt").write_text("Waves break.\n")
    with pytest.raises(BadDataError, match=r"beach\.txt would be left out"):
        reindex(base, embed)


def test_another_backbones_bundle_is_refused_and_its_vectors_never_used(tmp_path, out, source, base, embed):
    (out / "manifest.json").write_text(json.dumps({"backbone": "another"}))
    for use in (
        Bundle.load,
        lambda _: reindex(out, embed),
        lambda _: build([], tmp_path / "new", out, embed),
    ):
        with pytest.raises(BundleError, match="a bundle for another"):
            use(out)
    build([source], out, base, embed)
    assert embed.asked == source.read_text().splitlines()


@pytest.mark.parametrize("name", ["corpus/zoo.scenes", "nets/trained.json", "notes.txt", ".git"])
def test_what_a_user_put_in_a_bundle_is_never_replaced(out, source, base, embed, name):
    (out / name).write_text("Mine.")
    before = contents(out)
    with pytest.raises(BundleError, match="would be lost"):
        build([source], out, base, embed)
    assert contents(out) == before


def test_an_edit_made_while_embedding_is_kept(out, source, base, embed):
    def edit_meanwhile(texts):
        (out / "notes.txt").write_text("Mine.")
        return embed(texts)

    with pytest.raises(BundleError, match="would be lost"):
        build([source], out, base, edit_meanwhile)
    assert (out / "notes.txt").exists()


@pytest.mark.parametrize("place", [".", "base", "base/inside", "pottery.txt"])
def test_other_folders_and_files_are_never_written_over(tmp_path, source, base, embed, place):
    before = contents(tmp_path)
    with pytest.raises(BundleError):
        build([source], tmp_path / place, base, embed)
    assert contents(tmp_path) == before


def test_bad_input_leaves_the_bundle_as_it_was(tmp_path, out, source, base, embed):
    source.write_bytes("A café.".encode("cp1252"))
    before = contents(tmp_path)
    with pytest.raises(BadDataError):
        build([source], out, base, embed)
    assert contents(tmp_path) == before


def test_a_kill_while_writing_leaves_the_bundle_as_it_was(out, source, base, embed):
    source.write_text("A bowl dries.\n")
    before = contents(out)
    script = """
import os, pathlib, sys, numpy
from storyreel_train.indexing.building import build
sys.addaudithook(lambda event, args: event == "os.rename" and os._exit(9))
source, out, base = map(pathlib.Path, sys.argv[1:])
build([source], out, base, lambda texts: numpy.zeros((len(texts), 768), "f"))
"""
    assert subprocess.run([sys.executable, "-c", script, source, out, base], check=False).returncode == 9
    assert contents(out) == before
    build([source], out, base, embed)
    assert "A bowl dries." in scenes(out)


def test_the_command_builds_a_bundle_that_tells_stories(tmp_path, photos):
    told = {"cat": "A cat looks at the camera.", "rocket": "A rocket stands on its launch pad."}
    for name, sentence in told.items():
        (tmp_path / f"{name}.txt").write_text(sentence)
    result = CliRunner().invoke(app, ["index", str(tmp_path), "--only", "--out", str(tmp_path / "out")])
    assert result.stdout.split()[:4] == ["cat", "1", "rocket", "1"]
    assert read_corpus(tmp_path / "out/corpus").event_titles == {"cat": "Cat", "rocket": "Rocket"}

    storyteller = Storyteller.load(tmp_path / "out", [WriterName.RETRIEVE])
    story = storyteller.tell_photos([MediaFile(photos["rocket"], "a.jpg")], Options(WriterName.RETRIEVE))
    assert story.sentences[0].text == told["rocket"]
