"""Each frame is the one that a player shows at its time, in every codec and container."""

import os
import threading

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media_support import RATE, add_sound, media, number_of, numbered, sampled, write_video

from storyreel_models.media.timecode import timecode
from storyreel_models.media.video import Video

COUNT = 6 * RATE
SECONDS = 6

KINDS = {
    "h264.mp4": {},
    "h264.mkv": {},
    "h264.flv": {},
    "h264.ts": {},
    "hevc.mov": {"codec": "libx265"},
    "vp8.webm": {"codec": "libvpx"},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "av1.mp4": {"codec": "libsvtav1"},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "wmv2.wmv": {"codec": "wmv2"},
    "no-clock.h264": {"options": {"bf": "0"}},
    "one-keyframe.mp4": {"options": {"x264-params": "keyint=infinite:scenecut=0"}},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:keyint=24:scenecut=0:b-adapt=0"}},
    "interlaced.m2ts": {"options": {"flags": "+ildct+ilme"}},
    "fragmented.mp4": {"muxer": {"movflags": "frag_keyframe"}},
    "no-duration.webm": {"codec": "libvpx", "muxer": {"live": "1"}},
    "late-clock.ts": {"muxer": {"output_ts_offset": "600"}},
    "late-clock.mkv": {"muxer": {"output_ts_offset": "50000"}},
    "late-clock.mp4": {"muxer": {"output_ts_offset": "600"}},
    "wrapping-clock.ts": {"muxer": {"output_ts_offset": str(2**33 // 90_000 - 3)}},
    "latin1-tag.avi": {"codec": "mpeg4", "tags": {"title": "fête"}},
}


def assert_true_times(path, seconds=SECONDS, first=0):
    times_s = np.arange(0.1, seconds, 0.7).tolist()
    with Video(media(path)) as video:
        frames = list(video.frames_at(times_s))
        assert video.duration_s == pytest.approx(seconds, abs=0.1)
        assert video.warnings == ()
    assert [frame.time_s for frame in frames] == pytest.approx(times_s, abs=0.55)
    assert [number_of(frame) - first for frame in frames] == [round(frame.time_s * RATE) for frame in frames]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clean") / "clean.mp4", numbered(COUNT))


@pytest.mark.parametrize("name", KINDS)
def test_frames_come_with_their_true_times(tmp_path, name):
    assert_true_times(write_video(tmp_path / name, numbered(COUNT), **KINDS[name]))


@pytest.mark.parametrize("name", ["Vidéo d'été (1).JPG", "list.m3u8", "no-extension"])
def test_content_decides_the_type(tmp_path, name):
    assert_true_times(write_video(tmp_path / "video.ts", numbered(COUNT)).rename(tmp_path / name))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.floats(0, SECONDS - 0.01), max_size=30, unique=True).map(sorted))
def test_any_ascending_times_get_near_frames_in_order(clean, times_s):
    with Video(media(clean)) as video:
        frames = list(video.frames_at(times_s))
    numbers = [number_of(frame) for frame in frames]
    assert numbers == sorted(set(numbers)) == [round(frame.time_s * RATE) for frame in frames]
    assert len(frames) <= len(times_s)
    assert all(any(abs(frame.time_s - time_s) <= 0.5 for frame in frames) for time_s in times_s)


def test_every_frame_can_be_had(clean):
    with Video(media(clean)) as video:
        assert [number_of(frame) for frame in video.frames_at(np.arange(COUNT) / RATE)] == list(range(COUNT))


def test_keyframes_that_are_not_whole_pictures_give_the_first_whole_one(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", numbered(COUNT), options={"x264-params": "intra-refresh=1:keyint=12"}
    )
    frames = sampled(path)
    assert len(frames) >= 5
    assert [number_of(frame) for frame in frames] == [round(frame.time_s * RATE) for frame in frames]


def test_joined_recordings_follow_each_other_though_clock_and_size_change(tmp_path):
    first = write_video(tmp_path / "first.ts", numbered(75))
    larger = (pixels.repeat(2, axis=0).repeat(2, axis=1) for pixels in numbered(75, first=75))
    second = write_video(tmp_path / "second.ts", larger)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert_true_times(first)


def test_a_stream_that_turns_up_late_is_ignored(tmp_path):
    path = write_video(tmp_path / "channel.ts", numbered(2 * COUNT))
    with av.open(tmp_path / "sound.ts", "w", options={"mpegts_start_pid": "500"}) as container:
        add_sound(container, 1)
    path.write_bytes(path.read_bytes() + (tmp_path / "sound.ts").read_bytes())
    assert_true_times(path, 2 * SECONDS)


def test_a_recording_started_mid_stream_is_read_from_its_first_keyframe(tmp_path):
    path = write_video(tmp_path / "tuned-in.ts", numbered(COUNT))
    path.write_bytes(path.read_bytes()[188 * 40 :])
    frames = sampled(path)
    assert len(frames) >= 4
    assert len({number_of(frame) - round(frame.time_s * RATE) for frame in frames}) == 1


def test_frames_that_a_trim_hides_are_not_given(clean, tmp_path):
    hidden = 38
    with av.open(clean) as whole, av.open(tmp_path / "trimmed.mp4", "w") as trimmed:
        stream = trimmed.add_stream_from_template(whole.streams.video[0])
        for packet in whole.demux():
            if packet.size:
                shift = round(hidden / RATE / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                trimmed.mux(packet)
    assert_true_times(tmp_path / "trimmed.mp4", (COUNT - hidden) / RATE, first=hidden)


@pytest.mark.parametrize("name", ["screen.mp4", "screen.mkv"])
def test_a_frame_that_is_held_is_the_one_on_show(tmp_path, name):
    ticks = [0, *range(200, 250), 300, 350, 400]
    path = write_video(tmp_path / name, (next(numbered(1, tick)) for tick in ticks), ticks=ticks)
    with Video(media(path)) as video:
        assert [number_of(frame) for frame in video.frames_at([3, 6, 13, 15])] == [0, 300, 350]
        assert video.duration_s == pytest.approx(16, abs=0.1)
        assert video.warnings == ()


@pytest.mark.parametrize("name", ["outro.mp4", "outro.mkv", "outro.flv"])
def test_sound_that_outlasts_the_picture_is_not_a_cut(tmp_path, name):
    path = write_video(
        tmp_path / name, numbered(COUNT), prepare=lambda container, _: add_sound(container, 12)
    )
    with Video(media(path)) as video:
        assert video.duration_s == pytest.approx(SECONDS, abs=0.2)
        assert video.warnings == ()


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "mpeg4.avi"])
def test_a_cut_off_file_is_read_as_far_as_it_goes_and_says_so(tmp_path, name):
    path = write_video(tmp_path / name, numbered(2 * COUNT), muxer={"movflags": "faststart"}, **KINDS[name])
    os.truncate(path, path.stat().st_size * 6 // 10)
    with Video(media(path)) as video:
        assert 6 < video.duration_s < 8.5
        assert f"only the first {timecode(video.duration_s)} of 0:12" in video.warnings[0]
    assert sampled(path)[-1].time_s > 5


def test_a_damaged_stretch_is_left_out_and_named(tmp_path):
    path = write_video(tmp_path / "holed.mp4", numbered(2 * COUNT))
    with av.open(path) as container:
        start, end = (container.streams.video[0].index_entries[second * RATE].pos for second in (4, 8))
    content = path.read_bytes()
    path.write_bytes(content[:start] + bytes(end - start) + content[end:])
    with Video(media(path)) as video:
        assert [number_of(frame) // RATE for frame in video.frames_at(range(12))] == [
            0,
            1,
            2,
            3,
            8,
            9,
            10,
            11,
        ]
        assert "holed.mp4 is damaged between 0:04 and 0:0" in video.warnings[0]


def test_closing_stops_a_reading_that_was_left_half_way(tmp_path):
    path = write_video(tmp_path / "long.mp4", numbered(40), rate=1)
    before = set(threading.enumerate())
    with Video(media(path)) as video:
        frames = video.frames_at(range(40))
        next(frames)
        assert set(threading.enumerate()) > before
    assert not set(threading.enumerate()) - before


@pytest.mark.parametrize(("time_s", "text"), [(0, "0:00"), (59.9, "0:59"), (755, "12:35"), (3723, "1:02:03")])
def test_timecodes_read_as_in_a_player(time_s, text):
    assert timecode(time_s) == text


@pytest.mark.parametrize("times_s", [[0, 1, 2, 3], [0.4, 0.6, 1, 2.4, 2.6], np.arange(0.1, 8, 0.3).tolist()])
def test_the_frames_do_not_depend_on_the_number_of_cores(tmp_path, monkeypatch, times_s):
    path = write_video(tmp_path / "a.mp4", numbered(200))

    def frames(cores):
        monkeypatch.setattr("storyreel_models.media.decoder_pool.cpu_count", lambda: cores)
        with Video(media(path)) as video:
            return [(frame.time_s, frame.picture.jpeg) for frame in video.frames_at(times_s)]

    assert len(frames(1)) == len(times_s)
    assert frames(1) == frames(3) == frames(64)
