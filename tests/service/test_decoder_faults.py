"""A named pipe in a file's place hangs a real decoder for ever, which also leaves time to kill it."""

import multiprocessing
import os
from contextlib import suppress

import pytest
from media_support import media
from service_support import PATIENCE_S, eventually, media_files, post_video, story_when

from storyreel.decoders import MAX_TRIES, IsolatedReader
from storyreel_models.errors import UnreadableMediaError
from storyreel_models.media.decoder_pool import decoding_threads
from storyreel_models.media.reading import IN_PROCESS


@pytest.fixture
def endless(tmp_path):
    os.mkfifo(tmp_path / "endless.jpg")
    return media(tmp_path / "endless.jpg")


def test_a_child_process_gives_the_same_frames_and_reports_its_progress(video):
    fractions = []
    there, here = (
        IsolatedReader(PATIENCE_S).video(media(video), fractions.append),
        IN_PROCESS.video(media(video)),
    )

    assert [(f.time_s, f.picture.jpeg) for f in there.frames] == [
        (f.time_s, f.picture.jpeg) for f in here.frames
    ]
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > len(here.frames)


def test_photos_keep_their_order_and_the_first_bad_one_is_named(photos, tmp_path):
    files = [media(path) for path in photos.values()]
    reader = IsolatedReader(PATIENCE_S)
    assert [photo.picture.jpeg for photo in reader.photos(files)] == [
        photo.picture.jpeg for photo in IN_PROCESS.photos(files)
    ]

    (cut := tmp_path / "cut.jpg").write_bytes(photos["astronaut"].read_bytes()[:-2000])
    (empty := tmp_path / "empty.jpg").touch()
    with pytest.raises(UnreadableMediaError, match=r"cut\.jpg is damaged"):
        reader.photos([*files, media(cut), media(empty)])


@pytest.mark.skipif(decoding_threads() < 2, reason="needs two cores")
def test_a_photo_does_not_wait_for_the_one_before_it(endless, tmp_path):
    os.mkfifo(second := tmp_path / "second.jpg")

    def stop_once_the_second_is_open(fraction):
        with suppress(OSError):  # A pipe that nobody reads cannot be opened in this way.
            os.close(os.open(second, os.O_WRONLY | os.O_NONBLOCK))
            raise StopIteration

    with pytest.raises(StopIteration):
        IsolatedReader(PATIENCE_S).photos([endless, media(second)], stop_once_the_second_is_open)


def test_a_file_that_hangs_its_decoder_fails_alone(client, stage, short_video, data_dir):
    stage.curtain_up.clear()
    hanging = post_video(client, short_video, name="hangs.mp4", wait=0).json()["id"]
    eventually(lambda: stage.runs)
    (upload,) = media_files(data_dir)
    upload.unlink()
    os.mkfifo(upload)
    stage.reader = IsolatedReader(timeout_s=0.5)
    stage.curtain_up.set()

    error = story_when(client, hanging, "done", "failed")["error"]

    assert (error["status"], error["code"]) == (422, "unreadable_media")
    assert "no progress" in error["detail"]
    assert "hangs.mp4" in error["detail"]
    eventually(lambda: not multiprocessing.active_children())
    stage.reader = None
    assert post_video(client, short_video, sentences=1).status_code == 201


def test_a_photo_that_keeps_crashing_its_decoder_is_named(photos, endless):
    killed = []

    def kill_decoder_at_the_second_photo(fraction):
        for decoder in multiprocessing.active_children():
            if fraction >= 0.5 and decoder not in killed:
                killed.append(decoder)
                decoder.kill()

    reader = IsolatedReader(PATIENCE_S)
    eventually(lambda: not multiprocessing.active_children())
    with pytest.raises(UnreadableMediaError, match=r"crashed on endless\.jpg"):
        reader.photos([media(photos["cat"]), endless], kill_decoder_at_the_second_photo)
    assert len(killed) == MAX_TRIES


def test_a_decoder_that_is_killed_once_is_given_another_try(photos, endless):
    def kill_decoder_and_mend_the_file(fraction):
        if endless.path.is_fifo():
            for decoder in multiprocessing.active_children():
                decoder.kill()
                decoder.join(PATIENCE_S)
            endless.path.unlink()
            endless.path.write_bytes(photos["cat"].read_bytes())

    assert len(IsolatedReader(PATIENCE_S).photos([endless], kill_decoder_and_mend_the_file)) == 1


def test_cancelling_ends_a_decoder_that_hangs(endless):
    ticks = iter(range(2))
    with pytest.raises(StopIteration):
        IsolatedReader(PATIENCE_S).video(endless, lambda fraction: next(ticks))
    eventually(lambda: not multiprocessing.active_children())
