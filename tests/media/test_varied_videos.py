"""The wide benchmark's videos are what its table calls them."""

import pytest
from media_support import media, numbered, write_video

from benchmarks.reference_video import FPS
from benchmarks.varied_videos import Encoding, Variant, build_variant
from storyreel_models.media.video import Video


@pytest.mark.parametrize(
    ("variant", "keyframes_s"),
    [
        (Variant("longer", 9, container="mpegts"), range(9)),
        (Variant("sparse", 9, Encoding("libx264", {"preset": "ultrafast"}, 72, 1, 2, 2)), range(0, 9, 2)),
    ],
)
def test_a_variant_has_its_length_and_its_keyframes(tmp_path, variant, keyframes_s):
    reference = write_video(tmp_path / "a.mp4", numbered(8 * FPS), rate=FPS, options={"sc_threshold": "0"})
    with Video(media(build_variant(variant, reference, tmp_path))) as video:
        assert video.duration_s == pytest.approx(9, abs=0.1)
        assert [keyframe.time_s for keyframe in video.keyframes] == pytest.approx(keyframes_s, abs=0.1)
