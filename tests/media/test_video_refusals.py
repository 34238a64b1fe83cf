import os
import struct

import av
import numpy as np
import pytest
from av.stream import Disposition
from media_support import add_sound, media, number_of, numbered, sampled, smooth, write_video

from storyreel_models.errors import MediaLimitError, UnreadableMediaError
from storyreel_models.media.video import Video


def refusal(path, error=UnreadableMediaError):
    with pytest.raises(error) as caught:
        Video(media(path))
    assert str(caught.value).startswith(path.name)
    return str(caught.value)


def add_cover(container):
    cover = container.add_stream("mjpeg", width=640, height=640, pix_fmt="yuvj420p")
    cover.disposition = Disposition.attached_pic
    return lambda: container.mux(cover.encode(av.VideoFrame.from_image(smooth())) + cover.encode())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "is empty"),
        ("notes.mp4", b"Bring the cake.\n" * 500, "is not a video"),
        ("playlist.mp4", b"ffconcat version 1.0\nfile clean.ts\n", "is not a video"),
        (
            "playlist.m3u8",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclean.ts\n#EXT-X-ENDLIST\n",
            "is not a video",
        ),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clean.ts", numbered(25))
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "AVIF", "HEIF"])
def test_a_photo_is_not_a_video(tmp_path, kind):
    smooth().save(tmp_path / "still.mp4", kind)
    assert "is a photo" in refusal(tmp_path / "still.mp4")


def test_a_song_with_cover_art_is_not_a_video(tmp_path):
    with av.open(tmp_path / "song.m4a", "w", format="mp4") as container:
        write_cover = add_cover(container)
        add_sound(container, 1)
        write_cover()
    assert "sound but no video" in refusal(tmp_path / "song.m4a")


def test_a_film_is_read_and_not_its_larger_cover(tmp_path):
    path = write_video(
        tmp_path / "film.mp4", numbered(25), prepare=lambda container, _: add_cover(container)()
    )
    assert all(number_of(frame) == round(frame.time_s * 25) for frame in sampled(path))


def test_a_recording_that_lost_its_index_says_so(tmp_path):
    path = write_video(tmp_path / "unfinished.mp4", numbered(50))
    os.truncate(path, path.stat().st_size // 2)
    assert "cut off" in refusal(path)


def test_a_video_with_no_decodable_frame_is_unreadable(tmp_path):
    path = write_video(tmp_path / "zeros.mp4", numbered(50), muxer={"movflags": "faststart"})
    header, box, body = path.read_bytes().partition(b"mdat")
    path.write_bytes(header + box + bytes(len(body)))
    with pytest.raises(UnreadableMediaError, match=r"zeros\.mp4 has no frame"):
        sampled(path)


@pytest.mark.parametrize("name", ["long.mp4", "long.mkv"])
def test_more_than_twelve_hours_are_refused_on_opening(tmp_path, name):
    path = write_video(
        tmp_path / name, numbered(14), rate=1, ticks=range(0, 14 * 3600, 3600), options={"bf": "0"}
    )
    assert "12 hours" in refusal(path, MediaLimitError)


def test_more_than_twelve_hours_are_refused_where_no_header_tells(tmp_path):
    hours = range(0, 14 * 3600, 3600)
    path = write_video(tmp_path / "live.mkv", numbered(14), rate=1, ticks=hours, muxer={"live": "1"})
    with pytest.raises(MediaLimitError, match="12 hours"):
        sampled(path)


@pytest.mark.parametrize("stated_ms", [500.0, 1e9])
def test_a_false_duration_is_not_believed(tmp_path, stated_ms):
    path = write_video(tmp_path / "false.mkv", numbered(100))
    content = path.read_bytes()
    assert struct.pack(">d", 4000) in content
    path.write_bytes(content.replace(struct.pack(">d", 4000), struct.pack(">d", stated_ms)))
    with Video(media(path)) as video:
        assert video.duration_s == pytest.approx(4)


def test_too_many_pixels_are_refused(tmp_path):
    path = write_video(tmp_path / "huge.avi", [np.asarray(smooth())], "mpeg4")
    content = path.read_bytes().replace(struct.pack("<ii", 160, 96), struct.pack("<ii", 8000, 8000))
    path.write_bytes(content.partition(b"movi")[0] + b"movi")
    assert "8000 by 8000" in refusal(path, MediaLimitError)
