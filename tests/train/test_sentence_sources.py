import json

import pytest

from storyreel_models.errors import BadDataError
from storyreel_train.indexing.sources import UNLABELLED, read_sources

TEXT = "A potter shapes clay.\nA bowl, still wet, stands in a café.\n"
TABLE = (
    'seen,told,event_type\nA potter shapes clay.,,Pottery\n"A bowl, still wet, stands in a café.",,pottery\n'
)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sources([tmp_path / name], skip=tmp_path / "out")

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Pottery.TXT", "\ufeff" + TEXT.replace("\n", " \r\n\r\n")),
        ("pottery.txt", TEXT.replace("\n", "\r").replace("é", "e\u0301").replace(" ", "\xa0")),
        ("pottery.txt", f"\x1b[32m{TEXT.strip()}\x1b[0m"),
        ("pottery.scenes", "\ufeff" + TEXT.replace("\n", "\r\n")),
        ("pottery.csv", "Sentence\n" + TEXT),
        ("a.csv", TABLE),
        ("a.csv", "\ufeffMy sentences,,\r\n,,\r\n" + TABLE.replace("\n", "\r\n,,\r\n")),
        (
            "a.csv",
            "sep=;\nid;Event Type; Text\n" + "".join(f"1;pottery;{line}\n" for line in TEXT.splitlines()),
        ),
        ("a.tsv", "event\tcaption\n" + "".join(f"pottery\t{line}\n" for line in TEXT.splitlines())),
        ("a.csv", TABLE.replace("wet, ", "wet,\n") + "seen,told,event_type\n"),
    ],
)
def test_files_as_people_save_them_load_the_same(read, name, content):
    scenes = read(name, content).scenes
    assert [(scene.event_type, scene.seen, scene.told) for scene in scenes] == [
        ("pottery", line, line) for line in TEXT.splitlines()
    ]


def test_columns_give_the_voice_the_activity_and_the_story(read):
    rows = [
        "seen,told,activity,story",
        "A jump.,We jumped.,Show Jumping,1",
        "A stall.,,,2",
        "A fall.,,show jumping,1",
    ]
    stories = read("Horse show.csv", "\n".join(rows)).stories
    assert [
        (story.event_type, story.activity, [scene.told for scene in story.scenes]) for story in stories
    ] == [
        ("horse_show", "show_jumping", ["We jumped.", "A fall."]),
        ("horse_show", None, ["A stall."]),
    ]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.txt", TEXT.encode("cp1252"), "line 2: this is not UTF-8"),
        ("a.csv", TABLE.encode("utf-16"), "line 1: this is not UTF-8"),
        ("a.txt", "A potter.".encode("utf-16-le"), "line 1: this is not UTF-8"),
        ("a.txt", "A potter.\n\n-----\n", "line 3: .* no words"),
        ("a.txt", "A potter. " * 200, "line 1: .* at most 1000 characters"),
        ("a.txt", "\n\n", "holds no sentences"),
        ("a.txt", "kite.mp4\n0:01 A kite.\n0:02 0:03 It lands.", "line 2: write it as `M:SS"),
        ("a.csv", TEXT, "line 1: it needs a header row"),
        ("a.csv", "seen,seen\nA.,B.", "line 1: two columns"),
        ("a.csv", "seen,event\nA bowl, wet.,pottery\n", "line 2: a cell has no column"),
        ("a.csv", 'seen,event\nA.,x\n"A bowl,x\nB.,x\n', "line 3: its quotation marks"),
        ("a.csv", 'seen,event\n"A\nbowl.",x\n,pottery\n', "line 4: its sentence is missing"),
        ("a.json", "[]", "not an ActivityNet Captions or VIST file"),
        ("a.docx", "PK", "not a file of sentences"),
    ],
)
def test_what_cannot_be_read_is_named(read, name, content, problem):
    with pytest.raises(BadDataError, match=f"{name}.*{problem}"):
        read(name, content)


def test_published_datasets_give_whole_sentences(read, tmp_path):
    entry = {"duration": 9, "timestamps": [[0, 4], [4, 9]], "sentences": [" a kite rises", "..."]}
    ids = {"story_id": "7", "album_id": "3", "photo_flickr_id": "1", "worker_arranged_photo_order": 0}
    vist = {
        "albums": [{"id": "3", "vist_label": "fair"}],
        "annotations": [[ids | {"text": "[male] 's kite ."}]],
    }
    read("a.json", json.dumps({"kite": entry}))
    read("b.json", json.dumps(vist))
    read("c.txt", "tent.mp4\n0:00 0:05 a tent goes up")
    (tmp_path / "videos.csv").write_text("video,event\ntent,camping\n")
    (tmp_path / "._c.txt").write_bytes(b"\0\5\26\7")
    assert [
        (scene.event_type, scene.seen) for scene in read_sources([tmp_path], tmp_path / "out").scenes
    ] == [
        (UNLABELLED, "A kite rises."),
        ("fair", "Someone's kite."),
        ("camping", "A tent goes up."),
    ]
