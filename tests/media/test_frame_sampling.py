from itertools import pairwise

import numpy as np
import pytest
from media_support import HEIGHT, WIDTH, media, numbered, sampled, scene, write_video
from PIL import Image, ImageFilter

from storyreel_models.errors import NothingVisibleError
from storyreel_models.media.sampling import frame_budget, sample_frames
from storyreel_models.media.video import Video

BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def seconds_kept(folder, pictures, **settings):
    """Of a video with one of these pictures a second, each a keyframe."""
    return [
        round(frame.time_s) for frame in sampled(write_video(folder / "a.mp4", pictures, rate=1, **settings))
    ]


def drifting(count):
    """One scene that slowly pans."""
    return [np.roll(scene(0), second, axis=1) for second in range(count)]


@pytest.mark.parametrize(("duration_s", "budget"), [(0.04, 3), (10, 10), (180, 48), (755, 90), (43_200, 300)])
def test_the_budget_grows_slowly(duration_s, budget):
    assert frame_budget(duration_s) == budget


@pytest.mark.parametrize("keyframe_every", ["1", "20", "1000"])
def test_the_budget_is_spent_over_the_whole_video(tmp_path, keyframe_every):
    kept = seconds_kept(tmp_path, map(scene, range(180)), options={"g": keyframe_every, "sc_threshold": "0"})
    assert len(kept) == 48
    assert all(0 <= later - earlier <= 10 for earlier, later in pairwise([0, *kept, 180]))


def test_more_frames_go_where_the_picture_changes(tmp_path):
    kept = seconds_kept(tmp_path, [*drifting(90), *map(scene, range(1, 91))])
    calm = [second for second in kept if second < 90]
    assert len(kept) - len(calm) > 1.5 * len(calm)
    assert max(np.diff(calm)) <= 10


def test_a_brief_scene_between_probes_is_found_by_its_size(tmp_path):
    pictures = [scene(0)] * 300
    pictures[100] = np.random.default_rng(0).integers(0, 256, BLACK.shape, dtype=np.uint8)
    assert 100 in seconds_kept(tmp_path, pictures)


def test_each_slide_is_kept_once(video):
    assert [int(frame.time_s // 4) for frame in sampled(video)] == [0, 1, 2, 3, 4]


def test_a_small_figure_before_a_fixed_camera_counts_as_change(tmp_path):
    pictures = [scene(0) for _ in range(8)]
    for second, pixels in enumerate(pictures):
        pixels[40:48, 16 * second : 16 * second + 6] = 0
    assert seconds_kept(tmp_path, pictures) == list(range(8))


def test_blank_and_blurred_frames_are_skipped(tmp_path, photos):
    with Image.open(photos["motorcycle"]) as photo:
        views = [photo.crop((30 * second, 100, 30 * second + 400, 400)) for second in range(10)]
    views[3] = views[3].filter(ImageFilter.GaussianBlur(5))
    views[5] = views[5].filter(ImageFilter.BoxBlur((12, 0)))
    views[0], views[8] = Image.new("RGB", (400, 300), "black"), Image.new("RGB", (400, 300), "white")
    assert seconds_kept(tmp_path, map(np.asarray, views)) == [1, 2, 4, 6, 7, 9]


def test_dark_scenes_among_bright_ones_are_kept(tmp_path):
    candle = BLACK.copy()
    candle[40:46, 80:83] = (255, 190, 80)
    assert seconds_kept(tmp_path, [scene(0), candle, scene(1), scene(2) // 8, scene(3)]) == [0, 1, 2, 3, 4]


def test_a_glimpse_in_a_long_black_video_is_found(tmp_path):
    pictures = [BLACK] * 100 + [scene(0)] + [BLACK] * 99
    assert seconds_kept(tmp_path, pictures, options={"g": "1000", "sc_threshold": "0"}) == [100]


@pytest.mark.parametrize("colour", [(0, 0, 0), (0, 0, 200), (245, 245, 245)])
def test_a_blank_video_has_nothing_visible_even_with_noise(tmp_path, colour):
    noise = np.random.default_rng(0).integers(0, 6, (5, *BLACK.shape))
    with pytest.raises(NothingVisibleError, match=r"a\.mp4"):
        seconds_kept(tmp_path, (noise + colour).astype(np.uint8))


def test_one_frame_is_enough(tmp_path):
    assert [frame.time_s for frame in sampled(write_video(tmp_path / "a.mp4", numbered(1)))] == [0]


def test_the_same_file_gives_the_same_frames(video):
    first, second = ([(frame.time_s, frame.picture.jpeg) for frame in sampled(video)] for _ in range(2))
    assert first == second


def test_progress_rises_to_one_and_can_cancel(video):
    def cancel(_):
        raise InterruptedError

    told = []
    with Video(media(video)) as opened:
        sample_frames(opened, told.append)
        with pytest.raises(InterruptedError):
            sample_frames(opened, cancel)
    assert told == sorted(told)
    assert len(told) > 5
    assert told[-1] == 1
