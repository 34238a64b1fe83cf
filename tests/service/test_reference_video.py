import av
import pytest

from benchmarks.reference_video import build_reference_video


def test_short_still_footage_becomes_full_rate_1080p_with_a_keyframe_a_second(short_video, tmp_path):
    build_reference_video([short_video], tmp_path / "reference.mp4", duration_s=2)

    with av.open(tmp_path / "reference.mp4") as container:
        stream = container.streams.video[0]
        keyframes = [packet.is_keyframe for packet in container.demux(stream) if packet.size]
        assert (stream.width, stream.height, stream.average_rate, stream.profile) == (1920, 1080, 30, "High")
        assert stream.bit_rate == pytest.approx(8e6, rel=0.35)
    assert keyframes == ([True] + [False] * 29) * 2
