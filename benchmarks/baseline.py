"""The paper's way to look at a video: decode all of it, and run ResNet-101 on every tenth frame."""

import itertools
import time
from pathlib import Path

import av
import torch
from torchvision.models import resnet101

EVERY_NTH_FRAME = 10
BATCH_SIZE = 4
SIDE_PX = 224


@torch.inference_mode()
def time_baseline(video: Path, timed_s: float) -> float:
    """Seconds for the whole video, scaled from its first `timed_s`. Choosing and telling count as free.

    The weights are random: their values change neither the arithmetic nor its time.
    """
    network = resnet101().eval()
    network(torch.zeros(BATCH_SIZE, 3, SIDE_PX, SIDE_PX))  # The first call also sets up the kernels.
    started = time.perf_counter()
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        timed_frames = min(round(timed_s * (stream.average_rate or 0)), stream.frames)
        frames = itertools.islice(container.decode(stream), 0, timed_frames, EVERY_NTH_FRAME)
        while batch := [_pixels(frame) for frame in itertools.islice(frames, BATCH_SIZE)]:
            network(torch.stack(batch).permute(0, 3, 1, 2) / 255)
        return (time.perf_counter() - started) * stream.frames / timed_frames


def _pixels(frame: av.VideoFrame) -> torch.Tensor:
    return torch.from_numpy(frame.reformat(SIDE_PX, SIDE_PX, "rgb24").to_ndarray())
