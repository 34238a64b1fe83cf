import hashlib
import os
import shutil
import sys

import pytest
from service_support import (
    OPTIONS,
    PATIENCE_S,
    eventually,
    listed,
    media_entries,
    patch,
    problem,
    read,
    retell,
    story_when,
)

from storyreel.decoders import IsolatedReader
from storyreel.errors import OriginalGoneError, OutsideArchiveError
from storyreel.settings import Settings
from storyreel.store.archive import Archive
from storyreel.store.records import UploadedFile
from storyreel_models.errors import UnreadableMediaError


@pytest.fixture
def archive(settings):
    (folder,) = settings.archive_dirs
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def party(archive, short_video):
    return shutil.copy(short_video, archive / "Zoë's party.mp4")


def post_path(client, path, wait=OPTIONS["wait"], **body):
    params = OPTIONS | {"wait": wait}
    return client.post("/v1/stories/video/in-place", params=params, json={"path": str(path), **body})


def test_a_video_is_told_played_retold_and_deleted_with_no_copy_and_no_change(client, party, data_dir):
    before = party.read_bytes(), party.stat().st_mtime_ns

    response = post_path(client, party)

    story = response.json()
    assert (response.status_code, story["files"][0]["name"]) == (201, party.name)
    assert story["files"][0]["sha256"] == hashlib.sha256(before[0]).hexdigest()
    assert str(party.parent) not in response.text
    assert client.get(story["files"][0]["url"], headers={"Range": "bytes=-100"}).content == before[0][-100:]
    assert retell(client, story, sentences=1).status_code == 201
    assert media_entries(data_dir) == []
    client.delete(f"/v1/stories/{story['id']}").raise_for_status()
    assert (party.read_bytes(), party.stat().st_mtime_ns) == before
    assert list(party.parent.iterdir()) == [party]


def test_an_unchanged_video_is_not_read_again_even_if_it_was_since_told_otherwise(client, party, monkeypatch):
    story = retell(client, post_path(client, party).json(), sentences=1).json()
    monkeypatch.delattr(Archive, "sha256")

    again = post_path(client, party)

    assert (again.status_code, again.json()) == (200, story)


def test_no_link_or_dots_lead_out_of_the_archive_or_show_what_is_there(client, archive, short_video):
    (archive / "file").symlink_to(short_video)
    (archive / "folder").symlink_to(short_video.parent)
    (archive / "loop").symlink_to("loop")
    neighbour = shutil.copy(short_video, f"{archive}-2.mp4")
    for path in (
        short_video,
        short_video.with_name("missing.mp4"),
        neighbour,
        archive / os.path.relpath(short_video, archive),
        archive / "file",
        archive / "folder" / short_video.name,
        archive / "folder" / "missing.mp4",
        short_video.name,
    ):
        problem(post_path(client, path), 403, "outside_archive")
    problem(post_path(client, archive / "loop" / ".." / "file"), 404, "not_found")
    assert listed(client) == []


def test_what_is_not_the_video_meant_is_refused_before_a_story_exists(client, archive, party):
    os.mkfifo(archive / "pipe.mp4")
    (archive / "notes.mp4").write_text("Buy candles.")

    assert "No such file" in problem(post_path(client, archive / "missing.mp4"), 404, "not_found")
    assert "not a file" in problem(post_path(client, archive), 404, "not_found")
    assert "not a file" in problem(post_path(client, archive / "pipe.mp4"), 404, "not_found")
    assert "notes.mp4" in problem(post_path(client, archive / "notes.mp4"), 422, "unreadable_media")
    problem(post_path(client, archive / "a\0.mp4"), 422, "invalid_option")
    for path in (party, archive / "notes.mp4"):
        problem(post_path(client, path, sha256="0" * 64), 409, "different_file")
    assert listed(client) == []


def test_a_moved_video_loses_nothing_and_is_found_again_by_importing_it(client, archive, party):
    story = patch(client, post_path(client, party).json(), title="Ours").json()
    url = story["files"][0]["url"]
    moved = party.rename(archive / os.fsdecode(b"f\xeate.mp4"))

    for refusal in (client.get(url), retell(client, story, sentences=1)):
        assert "no longer where it was" in problem(refusal, 409, "original_gone")
    assert read(client, story) == story

    (archive / "link.mp4").symlink_to(moved)
    assert post_path(client, archive / "link.mp4").json() == story
    assert client.get(url).content == moved.read_bytes()


def test_a_changed_video_is_a_new_story_and_the_old_one_lives_on_any_copy(
    client, archive, party, short_video
):
    story = post_path(client, party).json()
    url = story["files"][0]["url"]
    copy = shutil.copy(party, archive / "copy.mp4")
    assert post_path(client, copy).json() == story

    party.write_bytes(party.read_bytes() + bytes(8))

    assert post_path(client, party).status_code == 201
    assert client.get(url).content == short_video.read_bytes()
    copy.unlink()
    assert "has changed" in problem(client.get(url), 409, "original_gone")


def test_a_disk_that_leaves_in_mid_story_fails_it_until_it_is_back(client, archive, party, stage):
    stage.curtain_up.clear()
    story_id = post_path(client, party, wait=0).json()["id"]
    eventually(lambda: stage.runs)
    unmounted = archive.rename(archive.with_name("unmounted"))
    stage.curtain_up.set()

    error = story_when(client, story_id, "done", "failed")["error"]

    unmounted.rename(archive)
    assert (error["code"], "Mount its disk" in error["detail"]) == ("original_gone", True)
    again = post_path(client, party)
    assert (again.status_code, again.json()["id"]) == (201, story_id)


def test_a_file_that_grows_while_it_is_hashed_is_refused(tmp_path):
    archive, path = Archive([tmp_path]), tmp_path / "copying.mp4"
    path.write_bytes(b"start")
    with pytest.raises(UnreadableMediaError, match="changed while it was read"):
        archive.sha256(archive.look_up(path), lambda: path.write_bytes(b"start and end"))


def test_a_link_that_takes_a_folders_place_after_the_check_is_not_followed(archive, party, tmp_path):
    (folder := archive / "2019").mkdir()
    checked = Archive([archive]).look_up(party.rename(folder / "a.mp4"))
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))  # The size and the time stay as they were.

    with pytest.raises(OutsideArchiveError):
        Archive([archive]).open(checked)


def test_a_pipe_that_takes_a_videos_place_after_the_check_is_not_waited_for(archive, party):
    checked = Archive([archive]).look_up(party)
    party.unlink()
    os.mkfifo(party)

    with pytest.raises(UnreadableMediaError, match="changed while it was read"):
        Archive([archive]).open(checked)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a path to an open file")
def test_a_decoder_reads_the_video_that_was_checked_whatever_takes_its_place(archive, party, video):
    with Archive([archive]).held(Archive([archive]).look_up(party), party.name) as file:
        party.unlink()
        party.symlink_to(video)
        assert IsolatedReader(PATIENCE_S).video(file).duration_s == 2


def test_a_folder_that_the_settings_no_longer_name_is_not_read(tmp_path):
    (tmp_path / "a.mp4").touch()
    copy = Archive([tmp_path]).look_up(tmp_path / "a.mp4")
    with pytest.raises(OriginalGoneError, match="STORYREEL_ARCHIVE_DIRS"):
        Archive([]).find(UploadedFile("a.mp4", 0, ""), [copy])


def test_the_folders_are_named_as_in_path_and_an_empty_entry_names_none(tmp_path, monkeypatch):
    folders = (tmp_path / "home videos, old", tmp_path / "new")
    monkeypatch.setenv("STORYREEL_ARCHIVE_DIRS", os.pathsep.join([*map(str, folders), ""]))
    assert Settings().archive_dirs == folders
